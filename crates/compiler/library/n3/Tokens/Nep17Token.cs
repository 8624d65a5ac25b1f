using System;
using System.ComponentModel;
using System.Numerics;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Services;

namespace Neo.SmartContract.Framework;

[SupportedStandards("NEP-17")]
[ContractPermission("*", "onNEP17Payment")]
public abstract class Nep17Token : TokenContract
{
    public delegate void OnTransferDelegate(UInt160? from, UInt160? to, BigInteger amount);

    [DisplayName("Transfer")]
    public static event OnTransferDelegate OnTransfer;

    public static bool Transfer(UInt160 from, UInt160 to, BigInteger amount, object data)
    {
        if (!IsAccount(from) || !IsAccount(to)) ThrowInvalidAccount();
        if (amount < 0) ThrowNegativeAmount();
        if (!Runtime.CheckWitness(from)) return false;
        if (amount != 0)
        {
            if (!UpdateBalance(from, -amount)) return false;
            UpdateBalance(to, amount);
        }
        PostTransfer(from, to, amount, data);
        return true;
    }

    protected static void Mint(UInt160 account, BigInteger amount)
    {
        if (amount < 0) ThrowNegativeAmount();
        if (amount == 0) return;
        UpdateBalance(account, amount);
        AddToSupply(amount);
        PostTransfer(null, account, amount, null);
    }

    protected static void Burn(UInt160 account, BigInteger amount)
    {
        if (amount < 0) ThrowNegativeAmount();
        if (amount == 0) return;
        if (!UpdateBalance(account, -amount)) throw new Exception("insufficient funds");
        AddToSupply(-amount);
        PostTransfer(account, null, amount, null);
    }

    /// <summary>Must come after every write, since the recipient may call back.</summary>
    protected static void PostTransfer(UInt160? from, UInt160? to, BigInteger amount, object? data)
    {
        OnTransfer(from, to, amount);
        if (IsContract(to)) Contract.Call(to, "onNEP17Payment", CallFlags.All, from, amount, data);
    }

    private static void ThrowNegativeAmount() => throw new Exception("negative amount");
}
