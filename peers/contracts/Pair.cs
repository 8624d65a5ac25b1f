using System;
using System.ComponentModel;
using System.Numerics;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Native;
using Neo.SmartContract.Framework.Services;

public class Pool
{
    public UInt160 Token0;
    public UInt160 Token1;
    public BigInteger Reserve0;
    public BigInteger Reserve1;
    public BigInteger Time;
}

// A constant-product pool of two tokens, with a fee of 0.3%.
[ContractPermission("*", "transfer", "balanceOf")]
public class Pair : SmartContract
{
    [DisplayName("Swapped")]
    public static event Action<UInt160, BigInteger, BigInteger, BigInteger, BigInteger> OnSwapped;

    [DisplayName("Synced")]
    public static event Action<BigInteger, BigInteger> OnSynced;

    // Takes the tokens that have been sent here as the first reserves.
    public static void Open(UInt160 token0, UInt160 token1)
    {
        Require(Storage.Get("pool") == null, "the pool is open already");
        var pool = new Pool { Token0 = token0, Token1 = token1 };
        Sync(pool, Holding(token0), Holding(token1));
    }

    [Safe]
    public static Pool GetPool() => (Pool)StdLib.Deserialize(Storage.Get("pool"));

    // Pays out, and then checks that enough has been paid in.
    public static void Swap(BigInteger out0, BigInteger out1, UInt160 to)
    {
        Require(Storage.Get("lock") == null, "a swap is under way");
        Storage.Put("lock", 1);
        Pool pool = GetPool();
        Require(out0 >= 0 && out1 >= 0 && out0 + out1 > 0, "nothing is asked for");
        Require(out0 < pool.Reserve0 && out1 < pool.Reserve1, "the reserves are too small");
        if (out0 > 0) Pay(pool.Token0, to, out0);
        if (out1 > 0) Pay(pool.Token1, to, out1);

        BigInteger balance0 = Holding(pool.Token0), balance1 = Holding(pool.Token1);
        BigInteger in0 = balance0 - (pool.Reserve0 - out0), in1 = balance1 - (pool.Reserve1 - out1);
        BigInteger product = (balance0 * 1000 - in0 * 3) * (balance1 * 1000 - in1 * 3);
        Require(product >= pool.Reserve0 * pool.Reserve1 * 1_000_000, "too little was paid in");
        Sync(pool, balance0, balance1);
        OnSwapped(to, in0, in1, out0, out1);
        Storage.Delete("lock");
    }

    public static void OnNEP17Payment(UInt160 from, BigInteger amount, object data) { }

    static void Sync(Pool pool, BigInteger balance0, BigInteger balance1)
    {
        pool.Reserve0 = balance0;
        pool.Reserve1 = balance1;
        pool.Time = Runtime.Time;
        Storage.Put("pool", StdLib.Serialize(pool));
        OnSynced(balance0, balance1);
    }

    static BigInteger Holding(UInt160 token) =>
        (BigInteger)Contract.Call(token, "balanceOf", CallFlags.ReadOnly, Runtime.ExecutingScriptHash);

    static void Pay(UInt160 token, UInt160 to, BigInteger amount)
    {
        UInt160 self = Runtime.ExecutingScriptHash;
        Require((bool)Contract.Call(token, "transfer", CallFlags.All, self, to, amount, null), "not paid");
    }

    static void Require(bool holds, string message)
    {
        if (!holds) throw new Exception(message);
    }
}
