using System.Numerics;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

/// <summary>A stretch of an array, or the bytes of some text.</summary>
public readonly struct ReadOnlySpan<T>
{
    private readonly T[] items;
    private readonly BigInteger start;

    /// <summary>If set, the items are UTF-8 and the span covers them all, so CAT can take them.</summary>
    private readonly bool isText;

    public ReadOnlySpan(T[] array) : this(array, 0, array is null ? 0 : array.Length) { }

    public ReadOnlySpan(T[] array, int start, int length)
    {
        Require.Stretch(array is null ? 0 : array.Length, start, length);
        items = array;
        this.start = start;
        isText = false;
        Length = length;
    }

    /// <summary>Holds a copy: a later change to the variable is not seen.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ReadOnlySpan(ref readonly T reference)
    {
        if (Known.IsChar<T>()) this = new ReadOnlySpan<T>(utf8: Bytes.Encode(Vm.As<T, char>(reference)));
        else this = new ReadOnlySpan<T>(new[] { reference });
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal ReadOnlySpan(object utf8)
    {
        items = (T[])utf8;
        start = 0;
        isText = true;
        Length = Vm.AsInt(Vm.Size(utf8));
    }

    public static ReadOnlySpan<T> Empty => default;

    public int Length { get; }
    public bool IsEmpty => Length == 0;

    public ref readonly T this[int index]
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            if (index < 0 || index >= Length) Pila.Runtime.OutOfRange();
            return ref items[Vm.AsInt(start + index)];
        }
    }

    /// <summary>For a span of chars.</summary>
    internal object Utf8
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => isText ? items : Bytes.Encode((char[])(object)items, start, Length);
    }

    public static implicit operator ReadOnlySpan<T>(T[] array) => new(array);

    public ReadOnlySpan<T> Slice(int start) => Slice(start, Vm.AsInt((BigInteger)Length - start));

    public ReadOnlySpan<T> Slice(int start, int length)
    {
        Require.Stretch(Length, start, length);
        if (Known.IsChar<T>() && isText) return new ReadOnlySpan<T>(utf8: Vm.Slice(items, start, length));
        return new ReadOnlySpan<T>(items, Vm.AsInt(this.start + start), length);
    }

    public void CopyTo(Span<T> destination) => destination.CopyFrom(items, Vm.AsInt(start), Length);

    public T[] ToArray() => IsEmpty ? Array.Empty<T>() : RuntimeHelpers.Slice(items, Vm.AsInt(start), Length);

    public override string ToString()
    {
        if (Known.IsChar<T>()) return Vm.ToText(Utf8);
        Vm.Abort("only a span of chars has text");
        return null;
    }
}
