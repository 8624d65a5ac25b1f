using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Native;
using Neo.SmartContract.Framework.Services;

namespace Neo.SmartContract.Framework;

/// <summary>
/// Supply and balances. Here and in the subclasses, deployed tokens depend on the keys, and manifests on
/// the order of the public members.
/// </summary>
public abstract class TokenContract : SmartContract
{
    protected const byte Prefix_TotalSupply = 0x00;
    protected const byte Prefix_Balance = 0x01;

    // The same prefixes as bytes that can be pushed as they are.
    private const string SupplyKey = "\u0000";
    private const string BalancePrefix = "\u0001";

#if V3_7_OR_GREATER
    public abstract string Symbol { [Safe] get; }

    public abstract byte Decimals { [Safe] get; }

    public static BigInteger TotalSupply
    {
        [Safe]
        get => (BigInteger)Storage.Get(SupplyKey);
        protected set => Storage.Put(SupplyKey, value);
    }
#else
    [Safe]
    public abstract string Symbol();

    [Safe]
    public abstract byte Decimals();

    [Safe]
    public static BigInteger TotalSupply() => (BigInteger)Storage.Get(SupplyKey);

    protected static void UpdateTotalSupply(BigInteger increment) => AddToSupply(increment);
#endif

    [Safe]
    public static BigInteger BalanceOf(UInt160 owner)
    {
        if (!IsAccount(owner)) ThrowInvalidAccount();
        return (BigInteger)Storage.Get(Item.Cat(BalancePrefix, owner));
    }

    /// <summary>Returns false, and changes nothing, if the balance would go below zero.</summary>
    protected static bool UpdateBalance(UInt160 owner, BigInteger increment)
    {
        byte[] key = Item.Cat(BalancePrefix, owner);
        BigInteger balance = (BigInteger)Storage.Get(key) + increment;
        if (balance < 0) return false;
        if (balance == 0) Storage.Delete(key);
        else Storage.Put(key, balance);
        return true;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private protected static void AddToSupply(BigInteger increment) =>
        Storage.Put(SupplyKey, (BigInteger)Storage.Get(SupplyKey) + increment);

    private protected static bool IsAccount(UInt160? item) => FixedBytes.IsValid(item, UInt160.Size);

    private protected static bool IsContract(UInt160? account) =>
        account is not null && ContractManagement.GetContract(account) is not null;

    private protected static void ThrowInvalidAccount() => throw new Exception("invalid account");
}
