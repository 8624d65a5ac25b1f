using System;
using System.ComponentModel;
using System.Numerics;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Native;
using Neo.SmartContract.Framework.Services;

namespace Neo.SmartContract.Framework;

/// <summary>Stored serialised: these fields, then those of the subclass.</summary>
public class Nep11TokenState
{
    public UInt160 Owner;
    public string Name;
}

[SupportedStandards("NEP-11")]
[ContractPermission("*", "onNEP11Payment")]
// nccs grants CryptoLib's sha256 even to a token that never calls NewTokenId, and manifests must match.
[ContractPermission("0x726cb6e0cd8628a1350a611384688911ab75f51b", "sha256")]
public abstract class Nep11Token<TokenState> : TokenContract where TokenState : Nep11TokenState
{
    protected const byte Prefix_TokenId = 0x02;
    protected const byte Prefix_Token = 0x03;
    protected const byte Prefix_AccountToken = 0x04;

    // The same prefixes as bytes that can be pushed as they are.
    private const string CounterKey = "\u0002";
    private const string StatePrefix = "\u0003";
    private const string HoldingPrefix = "\u0004";

    private const int MaxIdLength = 64;
    private const FindOptions IdsOnly = FindOptions.KeysOnly | FindOptions.RemovePrefix;

    public delegate void OnTransferDelegate(
        UInt160? from, UInt160? to, BigInteger amount, ByteString tokenId);

    [DisplayName("Transfer")]
    public static event OnTransferDelegate OnTransfer;

#if V3_7_OR_GREATER
    public sealed override byte Decimals { [Safe] get => 0; }
#else
#if V3_6_2_OR_GREATER
    [Safe]
#endif
    public sealed override byte Decimals() => 0;
#endif

    [Safe]
    public static UInt160 OwnerOf(ByteString tokenId)
    {
#if V3_7_OR_GREATER
        if (tokenId.Length > MaxIdLength) throw new Exception("token id too long");
#endif
        return Load(StateKey(tokenId)).Owner;
    }

    [Safe]
    public virtual Map<string, object> Properties(ByteString tokenId) =>
        new() { ["name"] = Load(StateKey(tokenId)).Name };

    [Safe]
    public static Iterator Tokens() => Storage.Find(StatePrefix, IdsOnly);

    [Safe]
    public static Iterator TokensOf(UInt160 owner)
    {
        if (!IsAccount(owner)) ThrowInvalidAccount();
        return Storage.Find(Item.Cat(HoldingPrefix, owner), IdsOnly);
    }

    public static bool Transfer(UInt160 to, ByteString tokenId, object data)
    {
        if (!IsAccount(to)) ThrowInvalidAccount();
        byte[] key = StateKey(tokenId);
        Nep11TokenState token = Load(key);
        UInt160 from = token.Owner;
        if (!Runtime.CheckWitness(from)) return false;
        if (!Item.Equal(from, to))
        {
            token.Owner = to;
            Storage.Put(key, StdLib.Serialize(token));
            UpdateBalance(from, tokenId, -1);
            UpdateBalance(to, tokenId, 1);
        }
        PostTransfer(from, to, tokenId, data);
        return true;
    }

    protected static ByteString NewTokenId() => NewTokenId(Runtime.ExecutingScriptHash);

    protected static ByteString NewTokenId(ByteString salt)
    {
        ByteString? counter = Storage.Get(CounterKey);
        Storage.Put(CounterKey, (BigInteger)counter + 1);
#if V3_6_OR_GREATER
        return CryptoLib.Sha256(salt.Concat(counter ?? ByteString.Empty));
#else
        // Before 3.6, nccs compiled the joining of these two as an addition, and tokens have such ids.
        if (counter is null) return CryptoLib.Sha256(salt);
        return CryptoLib.Sha256((ByteString)(Item.ToInteger(salt) + Item.ToInteger(counter)));
#endif
    }

    protected static void Mint(ByteString tokenId, TokenState token)
    {
        Storage.Put(StateKey(tokenId), StdLib.Serialize(token));
        UpdateBalance(token.Owner, tokenId, 1);
        AddToSupply(1);
        PostTransfer(null, token.Owner, tokenId, null);
    }

    protected static void Burn(ByteString tokenId)
    {
        byte[] key = StateKey(tokenId);
        UInt160 owner = Load(key).Owner;
        Storage.Delete(key);
        UpdateBalance(owner, tokenId, -1);
        AddToSupply(-1);
        PostTransfer(owner, null, tokenId, null);
    }

    protected static void UpdateBalance(UInt160 owner, ByteString tokenId, int increment)
    {
        UpdateBalance(owner, increment);
        byte[] key = Item.Cat(Item.Cat(HoldingPrefix, owner), tokenId);
        if (increment > 0) Storage.Put(key, 0);
        else Storage.Delete(key);
    }

    /// <summary>Must come after every write, since the recipient may call back.</summary>
    protected static void PostTransfer(UInt160? from, UInt160? to, ByteString tokenId, object? data)
    {
        OnTransfer(from, to, 1, tokenId);
        if (IsContract(to)) Contract.Call(to, "onNEP11Payment", CallFlags.All, from, 1, tokenId, data);
    }

    private static byte[] StateKey(ByteString tokenId) => Item.Cat(StatePrefix, tokenId);

    private static Nep11TokenState Load(byte[] key) =>
        (Nep11TokenState)StdLib.Deserialize(Storage.Get(key) ?? throw new Exception("unknown token"));
}
