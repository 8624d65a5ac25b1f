using System.Numerics;
using System.Runtime.CompilerServices;
using Neo.SmartContract.Framework.Native;

namespace Neo.SmartContract.Framework.Services;

/// <summary>
/// The keys that begin with one prefix. Members are inlined so that a map with a constant prefix is never
/// built, and the test of its context folds.
/// </summary>
public class StorageMap
{
    /// <summary>Null selects the methods of Storage that take none.</summary>
    private readonly StorageContext? context;

    private readonly object prefix;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public StorageMap(byte[] prefix) : this(null, prefix) { }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public StorageMap(ByteString prefix) : this(null, prefix) { }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public StorageMap(byte prefix) : this(null, prefix) { }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public StorageMap(StorageContext context, byte[] prefix)
    {
        this.context = context;
        this.prefix = prefix;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public StorageMap(StorageContext context, ByteString prefix)
    {
        this.context = context;
        this.prefix = prefix;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public StorageMap(StorageContext context, byte prefix)
    {
        this.context = context;
        this.prefix = new[] { prefix };
    }

    public ByteString? this[ByteString key]
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => Get(key);
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        set => Put(key, value);
    }

    public ByteString? this[byte[] key]
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => Get(key);
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        set => Put(key, value);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ByteString? Get(ByteString key) => Load(FullKey(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ByteString? Get(byte[] key) => Load(FullKey(key));

#if V3_7_OR_GREATER
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public UInt160 GetUInt160(ByteString key) => Item.As<UInt160>(Get(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public UInt160 GetUInt160(byte[] key) => Item.As<UInt160>(Get(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public UInt256 GetUInt256(ByteString key) => Item.As<UInt256>(Get(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public UInt256 GetUInt256(byte[] key) => Item.As<UInt256>(Get(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ECPoint GetECPoint(ByteString key) => Item.As<ECPoint>(Get(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ECPoint GetECPoint(byte[] key) => Item.As<ECPoint>(Get(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public byte[] GetByteArray(ByteString key) => (byte[])Get(key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public byte[] GetByteArray(byte[] key) => (byte[])Get(key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ByteString GetString(ByteString key) => Get(key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ByteString GetString(byte[] key) => Get(key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public BigInteger GetInteger(ByteString key) => Item.ToInteger(Get(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public BigInteger GetInteger(byte[] key) => Item.ToInteger(Get(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public BigInteger GetIntegerOrZero(ByteString key) => (BigInteger)Get(key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public BigInteger GetIntegerOrZero(byte[] key) => (BigInteger)Get(key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool GetBoolean(ByteString key) => GetIntegerOrZero(key) != 0;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool GetBoolean(byte[] key) => GetIntegerOrZero(key) != 0;
#endif

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public object? GetObject(ByteString key) => Deserialized(Get(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public object? GetObject(byte[] key) => Deserialized(Get(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Put(ByteString key, ByteString value) => Store(FullKey(key), value);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Put(byte[] key, ByteString value) => Store(FullKey(key), value);

#if V3_7_OR_GREATER
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Put(ByteString key, byte[] value) => Store(FullKey(key), value);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Put(byte[] key, byte[] value) => Store(FullKey(key), value);
#endif

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Put(ByteString key, BigInteger value) => Store(FullKey(key), value);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Put(byte[] key, BigInteger value) => Store(FullKey(key), value);

#if V3_7_OR_GREATER
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Put(ByteString key, bool value) => Store(FullKey(key), value);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Put(byte[] key, bool value) => Store(FullKey(key), value);
#endif

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void PutObject(ByteString key, object value) => Put(key, StdLib.Serialize(value));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void PutObject(byte[] key, object value) => Put(key, StdLib.Serialize(value));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Delete(ByteString key) => Remove(FullKey(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Delete(byte[] key) => Remove(FullKey(key));

#if V3_9_OR_GREATER
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public BigInteger Increase(ByteString key) => Increase(key, 1);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public BigInteger Increase(byte[] key) => Increase(key, 1);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public BigInteger Increase(ByteString key, BigInteger amount) => Add(FullKey(key), amount);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public BigInteger Increase(byte[] key, BigInteger amount) => Add(FullKey(key), amount);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public BigInteger Decrease(ByteString key) => Decrease(key, 1);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public BigInteger Decrease(byte[] key) => Decrease(key, 1);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public BigInteger Decrease(ByteString key, BigInteger amount) => Subtract(FullKey(key), amount);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public BigInteger Decrease(byte[] key, BigInteger amount) => Subtract(FullKey(key), amount);
#endif

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Iterator Find(FindOptions options = FindOptions.None) => Search((byte[])prefix, options);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Iterator Find(ByteString prefix, FindOptions options = FindOptions.None) =>
        Search(FullKey(prefix), options);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Iterator Find(byte[] prefix, FindOptions options = FindOptions.None) =>
        Search(FullKey(prefix), options);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private byte[] FullKey(object key) => Item.Cat(prefix, key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private ByteString? Load(byte[] fullKey) =>
        context is null ? Storage.Get(fullKey) : Storage.Get(context, fullKey);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Store(byte[] fullKey, object value)
    {
        if (context is null) Storage.Put(fullKey, (ByteString)value);
        else Storage.Put(context, fullKey, (ByteString)value);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Remove(byte[] fullKey)
    {
        if (context is null) Storage.Delete(fullKey);
        else Storage.Delete(context, fullKey);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private Iterator Search(byte[] fullPrefix, FindOptions options) =>
        context is null ? Storage.Find(fullPrefix, options) : Storage.Find(context, fullPrefix, options);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private BigInteger Add(byte[] fullKey, BigInteger amount)
    {
        BigInteger value = (BigInteger)Load(fullKey) + amount;
        Store(fullKey, value);
        return value;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private BigInteger Subtract(byte[] fullKey, BigInteger amount)
    {
        BigInteger value = (BigInteger)Load(fullKey) - amount;
        if (value == 0) Remove(fullKey);
        else Store(fullKey, value);
        return value;
    }

    private static object? Deserialized(ByteString? data) => data is null ? null : StdLib.Deserialize(data);
}
