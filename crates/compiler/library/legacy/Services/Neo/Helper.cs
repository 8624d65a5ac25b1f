using System.Numerics;

namespace Neo.SmartContract.Framework.Services.Neo;

public static class Helper
{
    public static StorageMap CreateMap(this StorageContext context, string prefix) => new(context, prefix);

    public static void Delete(this StorageMap map, byte[] key) =>
        Storage.Delete(map.Context, map.FullKey(key));

    public static void Delete(this StorageMap map, string key) =>
        Storage.Delete(map.Context, map.FullKey(key));

    public static byte[] Get(this StorageMap map, byte[] key) => Storage.Get(map.Context, map.FullKey(key));
    public static byte[] Get(this StorageMap map, string key) => Storage.Get(map.Context, map.FullKey(key));

    public static void Put(this StorageMap map, byte[] key, byte[] value) =>
        Storage.Put(map.Context, map.FullKey(key), value);

    public static void Put(this StorageMap map, byte[] key, BigInteger value) =>
        Storage.Put(map.Context, map.FullKey(key), value);

    public static void Put(this StorageMap map, byte[] key, string value) =>
        Storage.Put(map.Context, map.FullKey(key), value);

    public static void Put(this StorageMap map, string key, byte[] value) =>
        Storage.Put(map.Context, map.FullKey(key), value);

    public static void Put(this StorageMap map, string key, BigInteger value) =>
        Storage.Put(map.Context, map.FullKey(key), value);

    public static void Put(this StorageMap map, string key, string value) =>
        Storage.Put(map.Context, map.FullKey(key), value);
}
