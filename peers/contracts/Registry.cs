using System;
using System.ComponentModel;
using System.Numerics;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Native;
using Neo.SmartContract.Framework.Services;

public class Domain
{
    public UInt160 Owner;
    public BigInteger Expiry;
    public string Target;
}

// Names such as `shop.example.neo`, each with an owner and a target. Only the owner of a name may
// register one below it.
public class Registry : SmartContract
{
    const ulong Year = 365ul * 24 * 3600 * 1000;

    static readonly StorageMap Domains = new(Storage.CurrentContext, 1);
    static readonly StorageMap Owned = new(Storage.CurrentContext, 2);

    [DisplayName("Registered")]
    public static event Action<string, UInt160> OnRegistered;

    public static bool Register(string name, UInt160 owner, string target)
    {
        string[] labels = StdLib.StringSplit(name, ".");
        foreach (string label in labels)
            if (!IsLabel(label)) throw new Exception("the name is malformed");
        if (!Runtime.CheckWitness(owner)) throw new Exception("the owner has not signed");
        if (labels.Length > 1)
        {
            Domain parent = Find(name.Substring(labels[0].Length + 1));
            if (parent == null || !Runtime.CheckWitness(parent.Owner))
                throw new Exception("the parent's owner has not signed");
        }
        if (Find(name) != null) return false;
        ByteString key = CryptoLib.Ripemd160(name);
        var domain = new Domain { Owner = owner, Expiry = Runtime.Time + Year, Target = target };
        Domains.Put(key, StdLib.Serialize(domain));
        Owned.Put((ByteString)owner + key, name);
        OnRegistered(name, owner);
        return true;
    }

    [Safe]
    public static string Resolve(string name) => Find(name)?.Target;

    static Domain Find(string name)
    {
        ByteString stored = Domains.Get(CryptoLib.Ripemd160(name));
        if (stored == null) return null;
        var domain = (Domain)StdLib.Deserialize(stored);
        return domain.Expiry > Runtime.Time ? domain : null;
    }

    static bool IsLabel(string label)
    {
        if (label.Length == 0 || label.Length > 63) return false;
        for (int i = 0; i < label.Length; i++)
        {
            char c = label[i];
            bool isInner = i > 0 && i < label.Length - 1;
            if (!(c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '-' && isInner)) return false;
        }
        return true;
    }
}
