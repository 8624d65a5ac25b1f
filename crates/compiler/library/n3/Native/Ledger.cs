using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Services;

#pragma warning disable CS0626 // The class's attribute says where its extern methods are.

namespace Neo.SmartContract.Framework.Native;

[Contract("0xda65b600f7124ce6c79950c1772a36403104f2be")]
public class Ledger
{
    public static extern UInt160 Hash { [ContractHash] get; }

    public static extern UInt256 CurrentHash { get; }
    public static extern uint CurrentIndex { get; }
    public static extern Block GetBlock(uint index);
    public static extern Block GetBlock(UInt256 hash);
    public static extern Transaction? GetTransaction(UInt256 hash);
    public static extern Transaction? GetTransactionFromBlock(UInt256 blockHash, int txIndex);
    public static extern Transaction? GetTransactionFromBlock(uint blockHeight, int txIndex);
    public static extern int GetTransactionHeight(UInt256 hash);
#if V3_3_OR_GREATER
    public static extern Signer[]? GetTransactionSigners(UInt256 hash);
#endif
    public static extern VMState GetTransactionVMState(UInt256 hash);
}

public enum VMState : byte
{
    NONE = 0x00,
    HALT = 0x01,
    FAULT = 0x02,
    BREAK = 0x04,
}
