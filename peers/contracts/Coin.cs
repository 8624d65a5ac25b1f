using System;
using System.Numerics;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Services;

// A NEP-17 token that its deployer can mint.
[ContractPermission("*", "onNEP17Payment")]
public class Coin : Nep17Token
{
    public override string Symbol { [Safe] get => "COIN"; }

    public override byte Decimals { [Safe] get => 18; }

    public static void _deploy(object data, bool update) =>
        Storage.Put("owner", Runtime.Transaction.Sender);

    public static void Issue(UInt160 to, BigInteger amount)
    {
        if (!Runtime.CheckWitness((UInt160)Storage.Get("owner")))
            throw new Exception("only the owner may mint");
        Mint(to, amount);
    }
}
