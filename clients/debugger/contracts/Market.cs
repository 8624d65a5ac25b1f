using System;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Services;

public class Stall : SmartContract
{
    public static event Action<int> Ordered;

    public static int Sell(int count)
    {
        Ordered(count);
        ExecutionEngine.Assert(count < 3, "sold out");
        return count;
    }
}

[ContractPermission("*", "*")]
public class Market : SmartContract
{
    public static object Order(UInt160 stall, int count)
    {
        return Contract.Call(stall, "sell", CallFlags.All, count);
    }
}
