namespace Neo.SmartContract.Framework.Services.Neo;

/// <summary>The keys that begin with one prefix and a zero byte. Its methods are in Helper.</summary>
public class StorageMap
{
    internal readonly StorageContext Context;
    private readonly byte[] prefixAndSeparator;

    internal StorageMap(StorageContext context, string prefix)
    {
        Context = context;
        prefixAndSeparator = prefix.AsByteArray().Concat("\0".AsByteArray());
    }

    internal byte[] FullKey(object key) => prefixAndSeparator.Concat((byte[])key);
}
