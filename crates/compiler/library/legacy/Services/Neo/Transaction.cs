using System;

namespace Neo.SmartContract.Framework.Services.Neo;

public class Transaction : IScriptContainer
{
    public extern byte[] Hash { [Syscall("Neo.Transaction.GetHash")] get; }
    public extern byte Type { [Syscall("Neo.Transaction.GetType")] get; }

    [Syscall("Neo.Transaction.GetAttributes")]
    public extern TransactionAttribute[] GetAttributes();

    [Syscall("Neo.Transaction.GetInputs")]
    public extern TransactionInput[] GetInputs();

    [Syscall("Neo.Transaction.GetOutputs")]
    public extern TransactionOutput[] GetOutputs();

    [Syscall("Neo.Transaction.GetReferences")]
    public extern TransactionOutput[] GetReferences();

    [Syscall("Neo.Transaction.GetUnspentCoins")]
    public extern TransactionOutput[] GetUnspentCoins();
}

public class InvocationTransaction : Transaction
{
    public extern byte[] Script { [Syscall("Neo.InvocationTransaction.GetScript")] get; }
}

public class TransactionInput : IApiInterface
{
    public extern byte[] PrevHash { [Syscall("Neo.Input.GetHash")] get; }
    public extern ushort PrevIndex { [Syscall("Neo.Input.GetIndex")] get; }
}

public class TransactionOutput : IApiInterface
{
    public extern byte[] AssetId { [Syscall("Neo.Output.GetAssetId")] get; }
    public extern long Value { [Syscall("Neo.Output.GetValue")] get; }
    public extern byte[] ScriptHash { [Syscall("Neo.Output.GetScriptHash")] get; }
}

public class TransactionAttribute : IApiInterface
{
    public extern byte Usage { [Syscall("Neo.Attribute.GetUsage")] get; }
    public extern byte[] Data { [Syscall("Neo.Attribute.GetData")] get; }
}
