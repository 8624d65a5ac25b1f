#if V3_3_OR_GREATER
using System;
using System.Runtime.CompilerServices;
using Neo.SmartContract.Framework.Services;

namespace Neo.SmartContract.Framework.Attributes;

/// <summary>Constructed on each call of the method that it marks, and run around its body.</summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Constructor, AllowMultiple = true)]
public abstract class ModifierAttribute : Attribute
{
#if V3_6_OR_GREATER
    public abstract void Enter();

    public abstract void Exit();
#else
    public abstract void Validate();

    // The compiler calls these two.
    internal virtual void Enter() => Validate();
    internal virtual void Exit() { }
#endif
}

#if V3_6_OR_GREATER
/// <summary>By default, all methods so marked share one lock. In 3.6 each had its own.</summary>
[AttributeUsage(AttributeTargets.Method)]
public class NoReentrantAttribute(
    byte prefix = 0xFF,
#if !V3_7_OR_GREATER
    [CallerMemberName]
#endif
    string key = "noReentrant") : ModifierAttribute
{
    private readonly byte[] lockKey = StoredLock.Key(prefix, key);

    public override void Enter() => StoredLock.Take(lockKey);

    public override void Exit() => Storage.Delete(lockKey);
}

#if V3_7_OR_GREATER
/// <summary>By default, each method so marked has a lock under its own name.</summary>
[AttributeUsage(AttributeTargets.Method)]
public class NoReentrantMethodAttribute(byte prefix = 0xFF, [CallerMemberName] string key = "noReentrant")
    : ModifierAttribute
{
    private readonly byte[] lockKey = StoredLock.Key(prefix, key);

    public override void Enter() => StoredLock.Take(lockKey);

    public override void Exit() => Storage.Delete(lockKey);
}
#endif

/// <summary>A lock must be in storage: a call that re-enters gets static fields of its own.</summary>
internal static class StoredLock
{
    public static byte[] Key(byte prefix, string name) => Item.Cat(prefix.ToByteArray(), name);

    public static void Take(byte[] key)
    {
        ExecutionEngine.Assert(Storage.Get(key) is null, "Already entered");
        Storage.Put(key, 1);
    }
}
#endif
#endif
