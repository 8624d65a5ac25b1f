using Pila;

namespace System.Collections.Generic;

/// <summary>Abstract in .NET. Here it is its own default, so that calls to it have one target.</summary>
public class EqualityComparer<T> : IEqualityComparer<T>
{
    protected EqualityComparer() { }

    public static EqualityComparer<T> Default => new();

    public virtual bool Equals(T x, T y) => Values.AreEqual(x, y);

    public virtual int GetHashCode(T obj) => Values.Hash(obj);
}
