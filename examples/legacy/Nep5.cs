using System;
using System.ComponentModel;
using System.Numerics;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Services.Neo;

// A NEP-5 token. Legacy runs nothing at deployment, so the first to call `mint` gets the supply.
[Features(ContractPropertyState.HasStorage)]
public class Nep5 : SmartContract
{
    const string SupplyKey = "supply";

    [DisplayName("transfer")]
    public static event Action<byte[], byte[], BigInteger> Transferred;

    static StorageMap Balances => Storage.CurrentContext.CreateMap("balance");

    public static object Main(string operation, object[] args)
    {
        if (Runtime.Trigger != TriggerType.Application) return false;
        switch (operation)
        {
            case "name": return Name();
            case "symbol": return Symbol();
            case "decimals": return Decimals();
            case "totalSupply": return TotalSupply();
            case "balanceOf": return BalanceOf((byte[])args[0]);
            case "mint": return Mint((byte[])args[0]);
            case "transfer": return Transfer((byte[])args[0], (byte[])args[1], (BigInteger)args[2]);
            default: throw new InvalidOperationException("no such operation");
        }
    }

    [DisplayName("name")]
    public static string Name() => "An example token";

    [DisplayName("symbol")]
    public static string Symbol() => "PILA";

    [DisplayName("decimals")]
    public static byte Decimals() => 0;

    [DisplayName("totalSupply")]
    public static BigInteger TotalSupply() => Storage.Get(SupplyKey).ToBigInteger();

    [DisplayName("balanceOf")]
    public static BigInteger BalanceOf(byte[] account)
    {
        if (account.Length != 20) throw new ArgumentException("not an account");
        return Balances.Get(account).ToBigInteger();
    }

    [DisplayName("mint")]
    public static bool Mint(byte[] to)
    {
        const int supply = 1_000_000;
        if (to.Length != 20 || TotalSupply() != 0 || !Runtime.CheckWitness(to)) return false;
        Storage.Put(SupplyKey, supply);
        Balances.Put(to, supply);
        Transferred(null, to, supply);
        return true;
    }

    [DisplayName("transfer")]
    public static bool Transfer(byte[] from, byte[] to, BigInteger amount)
    {
        if (amount < 0) throw new ArgumentException("negative amount");
        BigInteger left = BalanceOf(from) - amount;
        if (left < 0 || !Runtime.CheckWitness(from)) return false;
        if (left == 0) Balances.Delete(from);
        else Balances.Put(from, left);
        Balances.Put(to, BalanceOf(to) + amount);
        Transferred(from, to, amount);
        return true;
    }
}
