using System;
using System.Numerics;
using Neo.SmartContract.Framework.Attributes;

namespace Neo.SmartContract.Framework.Services;

/// <summary>The methods without a context need the Faun hard fork.</summary>
public static class Storage
{
    public static extern StorageContext CurrentContext { [Syscall("System.Storage.GetContext")] get; }

    public static extern StorageContext CurrentReadOnlyContext
    {
        [Syscall("System.Storage.GetReadOnlyContext")] get;
    }

    [Syscall("System.Storage.Get")]
    public static extern ByteString? Get(StorageContext context, ByteString key);

    [Syscall("System.Storage.Get")]
    public static extern ByteString? Get(StorageContext context, byte[] key);

    [Syscall("System.Storage.Local.Get")]
    public static extern ByteString? Get(ByteString key);

    [Syscall("System.Storage.Local.Get")]
    public static extern ByteString? Get(byte[] key);

    [Syscall("System.Storage.Put")]
    public static extern void Put(StorageContext context, ByteString key, ByteString value);

    [Syscall("System.Storage.Put")]
    public static extern void Put(StorageContext context, byte[] key, ByteString value);

    [Syscall("System.Storage.Put")]
    public static extern void Put(StorageContext context, byte[] key, byte[] value);

    [Syscall("System.Storage.Put")]
    public static extern void Put(StorageContext context, ByteString key, BigInteger value);

    [Syscall("System.Storage.Put")]
    public static extern void Put(StorageContext context, byte[] key, BigInteger value);

    [Syscall("System.Storage.Local.Put")]
    public static extern void Put(ByteString key, ByteString value);

    [Syscall("System.Storage.Local.Put")]
    public static extern void Put(byte[] key, ByteString value);

    [Syscall("System.Storage.Local.Put")]
    public static extern void Put(byte[] key, byte[] value);

    [Syscall("System.Storage.Local.Put")]
    public static extern void Put(ByteString key, BigInteger value);

    [Syscall("System.Storage.Local.Put")]
    public static extern void Put(byte[] key, BigInteger value);

    [Syscall("System.Storage.Delete")]
    public static extern void Delete(StorageContext context, ByteString key);

    [Syscall("System.Storage.Delete")]
    public static extern void Delete(StorageContext context, byte[] key);

    [Syscall("System.Storage.Local.Delete")]
    public static extern void Delete(ByteString key);

    [Syscall("System.Storage.Local.Delete")]
    public static extern void Delete(byte[] key);

    [Syscall("System.Storage.Find")]
    public static extern Iterator Find(
        StorageContext context, ByteString prefix, FindOptions options = FindOptions.None);

    [Syscall("System.Storage.Find")]
    public static extern Iterator Find(
        StorageContext context, byte[] prefix, FindOptions options = FindOptions.None);

    [Syscall("System.Storage.Local.Find")]
    public static extern Iterator Find(ByteString prefix, FindOptions options = FindOptions.None);

    [Syscall("System.Storage.Local.Find")]
    public static extern Iterator Find(byte[] prefix, FindOptions options = FindOptions.None);
}

public class StorageContext : IApiInterface
{
    public extern StorageContext AsReadOnly { [Syscall("System.Storage.AsReadOnly")] get; }
}

[Flags]
public enum FindOptions : byte
{
    None = 0x00,
    KeysOnly = 0x01,
    RemovePrefix = 0x02,
    ValuesOnly = 0x04,
    DeserializeValues = 0x08,
    PickField0 = 0x10,
    PickField1 = 0x20,
    Backwards = 0x80,
}
