using System;
using System.Numerics;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Services;

// Swaps along a path of tokens, through the pairs that are listed here.
[ContractPermission("*", "transfer", "getPool", "swap")]
public class Router : SmartContract
{
    static readonly StorageMap Pairs = new(Storage.CurrentContext, 1);

    public static void List(UInt160 pair)
    {
        var pool = (object[])Contract.Call(pair, "getPool", CallFlags.ReadOnly);
        ByteString first = (ByteString)pool[0], second = (ByteString)pool[1];
        if (Pairs.Get(first + second) != null) throw new Exception("these tokens have a pair");
        Pairs.Put(first + second, pair);
        Pairs.Put(second + first, pair);
    }

    public static BigInteger Swap(UInt160 sender, BigInteger amount, BigInteger least, UInt160[] path)
    {
        if (!Runtime.CheckWitness(sender)) throw new Exception("the sender has not signed");
        if (amount <= 0 || path.Length < 2) throw new Exception("there is nothing to swap");
        for (int i = 0; i + 1 < path.Length; i++)
        {
            var pair = (UInt160)Pairs.Get((ByteString)path[i] + (ByteString)path[i + 1]);
            if (pair == null) throw new Exception("there is no such pair");
            var pool = (object[])Contract.Call(pair, "getPool", CallFlags.ReadOnly);
            bool sellsFirst = (UInt160)pool[0] == path[i];
            var reserveIn = (BigInteger)pool[sellsFirst ? 2 : 3];
            var reserveOut = (BigInteger)pool[sellsFirst ? 3 : 2];
            if (!(bool)Contract.Call(path[i], "transfer", CallFlags.All, sender, pair, amount, null))
                throw new Exception("the sender cannot pay");
            amount = amount * 997 * reserveOut / (reserveIn * 1000 + amount * 997);
            Contract.Call(pair, "swap", CallFlags.All, sellsFirst ? 0 : amount, sellsFirst ? amount : 0, sender);
        }
        if (amount < least) throw new Exception("the price has moved");
        return amount;
    }
}
