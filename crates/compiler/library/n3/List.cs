using System.Collections;
using System.Collections.Generic;
using Neo.SmartContract.Framework.Attributes;

namespace Neo.SmartContract.Framework;

/// <summary>The VM's Array itself, so converting to and from <c>T[]</c> copies nothing.</summary>
public class List<T> : IEnumerable<T>
{
    [OpCode(OpCode.NEWARRAY0)]
    public extern List();

    public extern T this[int key] { [OpCode(OpCode.PICKITEM)] get; [OpCode(OpCode.SETITEM)] set; }

    public extern int Count { [OpCode(OpCode.SIZE)] get; }

    [OpCode(OpCode.APPEND)]
    public extern void Add(T item);

    [OpCode(OpCode.REMOVE)]
    public extern void RemoveAt(int index);

    [OpCode(OpCode.CLEARITEMS)]
    public extern void Clear();

    [OpCode(OpCode.VALUES)]
    public extern List<T> Clone();

#if V3_3_OR_GREATER
    [OpCode(OpCode.POPITEM)]
    public extern T PopItem();
#endif

    [OpCode(OpCode.NOP)]
    public static extern implicit operator List<T>(T[] array);

    [OpCode(OpCode.NOP)]
    public static extern implicit operator T[](List<T> array);

    IEnumerator<T> IEnumerable<T>.GetEnumerator() => ((IEnumerable<T>)Item.AsArray<T>(this)).GetEnumerator();
    IEnumerator IEnumerable.GetEnumerator() => ((IEnumerable<T>)Item.AsArray<T>(this)).GetEnumerator();
}
