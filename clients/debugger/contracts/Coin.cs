using System.Numerics;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Services;

public class Coin : SmartContract
{
    static StorageMap Balances => new StorageMap(Storage.CurrentContext, 1);

    public static void _deploy(object data, bool update) => Balances.Put(Runtime.Transaction.Sender, 1000);

    public static BigInteger BalanceOf(UInt160 account) => (BigInteger)Balances.Get(account);

    public static bool Transfer(UInt160 from, UInt160 to, BigInteger amount)
    {
        BigInteger left = BalanceOf(from) - amount;
        if (left < 0) throw new System.Exception("too little");
        Balances.Put(from, left);
        Balances.Put(to, BalanceOf(to) + amount);
        return true;
    }
}
