using System;
using System.Collections;
using System.Collections.Generic;
using System.Numerics;

namespace Pila;

/// <summary>
/// A position in an Array, in bytes or in a storage iterator. What does not depend on the element type is
/// here, so that calls to it have a single target.
/// </summary>
public abstract class Cursor : IEnumerator, IDisposable
{
    private protected readonly object source;
    private protected BigInteger index;

    private protected Cursor(object source)
    {
        this.source = source;
        index = -1;
    }

    private protected bool IsIterator
    {
        get
        {
            if (Known.IsLegacy()) return false;
            return Vm.IsInterop(source);
        }
    }

    public object Current
    {
        get
        {
            if (Known.IsLegacy()) return Vm.ItemAt(source, index);
            return IsIterator ? Vm.IteratorValue(source) : Vm.ItemAt(source, index);
        }
    }

    public bool MoveNext()
    {
        if (!Known.IsLegacy() && IsIterator) return Vm.IteratorNext(source);
        index += 1;
        return index < Vm.Size(source);
    }

    public void Reset()
    {
        if (IsIterator) throw new NotSupportedException();
        index = -1;
    }

    public void Dispose() { }
}

public sealed class Cursor<T> : Cursor, IEnumerator<T>
{
    internal Cursor(object source) : base(source) { }

    public new T Current
    {
        get
        {
            if (!Known.IsLegacy() && IsIterator) return (T)Vm.IteratorValue(source);
            // Read as a typed element, so that a struct is copied.
            return ((T[])source)[Vm.AsInt(index)];
        }
    }
}
