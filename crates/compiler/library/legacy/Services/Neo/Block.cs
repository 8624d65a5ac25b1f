namespace Neo.SmartContract.Framework.Services.Neo;

public class Header : IScriptContainer
{
    public extern byte[] Hash { [Syscall("Neo.Header.GetHash")] get; }
    public extern uint Version { [Syscall("Neo.Header.GetVersion")] get; }
    public extern byte[] PrevHash { [Syscall("Neo.Header.GetPrevHash")] get; }
    public extern byte[] MerkleRoot { [Syscall("Neo.Header.GetMerkleRoot")] get; }
    public extern uint Timestamp { [Syscall("Neo.Header.GetTimestamp")] get; }
    public extern uint Index { [Syscall("Neo.Header.GetIndex")] get; }
    public extern ulong ConsensusData { [Syscall("Neo.Header.GetConsensusData")] get; }
    public extern byte[] NextConsensus { [Syscall("Neo.Header.GetNextConsensus")] get; }
}

public class Block : Header
{
    [Syscall("Neo.Block.GetTransactionCount")]
    public extern int GetTransactionCount();

    [Syscall("Neo.Block.GetTransactions")]
    public extern Transaction[] GetTransactions();

    [Syscall("Neo.Block.GetTransaction")]
    public extern Transaction GetTransaction(int index);
}
