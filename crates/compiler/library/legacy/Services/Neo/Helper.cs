using System.Numerics;

namespace Neo.SmartContract.Framework.Services.Neo;

/// <summary>
/// Assemblies that were built against Neo's framework call this class. It is hidden from sources, since
/// those written before it existed call the other <c>Helper</c> by its bare name.
/// </summary>
internal static class Helper
{
    public static StorageMap CreateMap(StorageContext context, string prefix) => new(context, prefix);

    public static void Delete(StorageMap map, byte[] key) =>
        Storage.Delete(map.Context, map.FullKey(key));

    public static void Delete(StorageMap map, string key) =>
        Storage.Delete(map.Context, map.FullKey(key));

    public static byte[] Get(StorageMap map, byte[] key) => Storage.Get(map.Context, map.FullKey(key));
    public static byte[] Get(StorageMap map, string key) => Storage.Get(map.Context, map.FullKey(key));

    public static void Put(StorageMap map, byte[] key, byte[] value) =>
        Storage.Put(map.Context, map.FullKey(key), value);

    public static void Put(StorageMap map, byte[] key, BigInteger value) =>
        Storage.Put(map.Context, map.FullKey(key), value);

    public static void Put(StorageMap map, byte[] key, string value) =>
        Storage.Put(map.Context, map.FullKey(key), value);

    public static void Put(StorageMap map, string key, byte[] value) =>
        Storage.Put(map.Context, map.FullKey(key), value);

    public static void Put(StorageMap map, string key, BigInteger value) =>
        Storage.Put(map.Context, map.FullKey(key), value);

    public static void Put(StorageMap map, string key, string value) =>
        Storage.Put(map.Context, map.FullKey(key), value);
}

/// <summary>The same methods, for sources.</summary>
public static class StorageMapExtensions
{
    public static StorageMap CreateMap(this StorageContext context, string prefix) =>
        Helper.CreateMap(context, prefix);
    public static void Delete(this StorageMap map, byte[] key) =>
        Helper.Delete(map, key);
    public static void Delete(this StorageMap map, string key) =>
        Helper.Delete(map, key);
    public static byte[] Get(this StorageMap map, byte[] key) =>
        Helper.Get(map, key);
    public static byte[] Get(this StorageMap map, string key) =>
        Helper.Get(map, key);
    public static void Put(this StorageMap map, byte[] key, byte[] value) =>
        Helper.Put(map, key, value);
    public static void Put(this StorageMap map, byte[] key, BigInteger value) =>
        Helper.Put(map, key, value);
    public static void Put(this StorageMap map, byte[] key, string value) =>
        Helper.Put(map, key, value);
    public static void Put(this StorageMap map, string key, byte[] value) =>
        Helper.Put(map, key, value);
    public static void Put(this StorageMap map, string key, BigInteger value) =>
        Helper.Put(map, key, value);
    public static void Put(this StorageMap map, string key, string value) =>
        Helper.Put(map, key, value);
}
