using System;
using System.Numerics;
using Neo.SmartContract.Framework.Attributes;

namespace Neo.SmartContract.Framework.Services;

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

    [Syscall("System.Storage.Delete")]
    public static extern void Delete(StorageContext context, ByteString key);

    [Syscall("System.Storage.Delete")]
    public static extern void Delete(StorageContext context, byte[] key);

    [Syscall("System.Storage.Find")]
    public static extern Iterator Find(
        StorageContext context, ByteString prefix, FindOptions options = FindOptions.None);

    [Syscall("System.Storage.Find")]
    public static extern Iterator Find(
        StorageContext context, byte[] prefix, FindOptions options = FindOptions.None);

#if V3_9_OR_GREATER
    // These syscalls need the Faun hard fork.
    [Syscall("System.Storage.Local.Get")]
    public static extern ByteString? Get(ByteString key);

    [Syscall("System.Storage.Local.Get")]
    public static extern ByteString? Get(byte[] key);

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

    [Syscall("System.Storage.Local.Delete")]
    public static extern void Delete(ByteString key);

    [Syscall("System.Storage.Local.Delete")]
    public static extern void Delete(byte[] key);

    [Syscall("System.Storage.Local.Find")]
    public static extern Iterator Find(ByteString prefix, FindOptions options = FindOptions.None);

    [Syscall("System.Storage.Local.Find")]
    public static extern Iterator Find(byte[] prefix, FindOptions options = FindOptions.None);
#else
    public static ByteString? Get(ByteString key) => Get(CurrentReadOnlyContext, key);
    public static ByteString? Get(byte[] key) => Get(CurrentReadOnlyContext, key);
    public static void Put(ByteString key, ByteString value) => Put(CurrentContext, key, value);
    public static void Put(byte[] key, ByteString value) => Put(CurrentContext, key, value);
    public static void Put(byte[] key, byte[] value) => Put(CurrentContext, key, value);
    public static void Put(ByteString key, BigInteger value) => Put(CurrentContext, key, value);
    public static void Put(byte[] key, BigInteger value) => Put(CurrentContext, key, value);
    public static void Delete(ByteString key) => Delete(CurrentContext, key);
    public static void Delete(byte[] key) => Delete(CurrentContext, key);
    public static Iterator Find(ByteString prefix, FindOptions options = FindOptions.None) =>
        Find(CurrentReadOnlyContext, prefix, options);
    public static Iterator Find(byte[] prefix, FindOptions options = FindOptions.None) =>
        Find(CurrentReadOnlyContext, prefix, options);
#endif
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
