// The VM supplies these as arrays, so the order of their fields is fixed.

namespace Neo.SmartContract.Framework.Services;

public class Block
{
    public readonly UInt256 Hash;
    public readonly uint Version;
    public readonly UInt256 PrevHash;
    public readonly UInt256 MerkleRoot;
    public readonly ulong Timestamp;
    public readonly ulong Nonce;
    public readonly uint Index;
    public readonly byte PrimaryIndex;
    public readonly UInt160 NextConsensus;
    public readonly int TransactionsCount;
}

public class Transaction
{
    public readonly UInt256 Hash;
    public readonly byte Version;
    public readonly uint Nonce;
    public readonly UInt160 Sender;
    public readonly long SystemFee;
    public readonly long NetworkFee;
    public readonly uint ValidUntilBlock;
    public readonly ByteString Script;
}

public class Notification
#if !V3_3_OR_GREATER
    : IApiInterface
#endif
{
    public readonly UInt160 ScriptHash;
    public readonly string EventName;
    public readonly object[] State;
}
