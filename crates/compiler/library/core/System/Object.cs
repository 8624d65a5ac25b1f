using System.Numerics;
using Pila;

namespace System;

/// <summary>What a virtual call falls back on. Items carry no class, so these go by item type.</summary>
public class Object
{
    public Object() { }

    public virtual bool Equals(object obj) => Vm.Equal(this, obj);

    public static bool Equals(object objA, object objB) =>
        Vm.Equal(objA, objB) || (objA is not null && objB is not null && objA.Equals(objB));

    [Primitive("EQUAL")] public static extern bool ReferenceEquals(object objA, object objB);

    /// <summary>An object has no address to hash, and a constant is lawful.</summary>
    public virtual int GetHashCode()
    {
        if (Known.IsLegacy()) return 0;
        if (this is BigInteger) return ((BigInteger)this).GetHashCode();
        if (this is bool) return ((bool)this).GetHashCode();
        return this is string ? Bytes.Hash(this) : 0;
    }

    public virtual string ToString()
    {
        if (this is string) return (string)this;
        if (this is BigInteger) return Digits.Format((BigInteger)this);
        if (this is bool) return ((bool)this).ToString();
        if (this is not byte[]) Vm.Abort("ToString needs an override");
        return Vm.ToText(this);
    }
}

public abstract class ValueType
{
    public override bool Equals(object obj) => Vm.Equal(this, obj);

    public override int GetHashCode() => base.GetHashCode();
}
