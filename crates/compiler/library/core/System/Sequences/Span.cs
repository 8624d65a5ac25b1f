using System.Numerics;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

/// <summary>A stretch of an array.</summary>
public readonly struct Span<T>
{
    private readonly T[] items;
    private readonly BigInteger start;

    public Span(T[] array)
    {
        items = array;
        start = 0;
        Length = array is null ? 0 : array.Length;
    }

    public Span(T[] array, int start, int length)
    {
        Require.Stretch(array is null ? 0 : array.Length, start, length);
        items = array;
        this.start = start;
        Length = length;
    }

    public static Span<T> Empty => default;

    public int Length { get; }
    public bool IsEmpty => Length == 0;

    public ref T this[int index]
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            if (index < 0 || index >= Length) Pila.Runtime.OutOfRange();
            return ref items[Vm.AsInt(start + index)];
        }
    }

    public static implicit operator Span<T>(T[] array) => new(array);

    public static implicit operator ReadOnlySpan<T>(Span<T> span) =>
        new(span.items, Vm.AsInt(span.start), span.Length);

    public Span<T> Slice(int start) => Slice(start, Vm.AsInt((BigInteger)Length - start));

    public Span<T> Slice(int start, int length)
    {
        Require.Stretch(Length, start, length);
        return new Span<T>(items, Vm.AsInt(this.start + start), length);
    }

    public void Clear() => Fill(default);

    public void Fill(T value)
    {
        for (int i = 0; i < Length; i++) items[Vm.AsInt(start + i)] = value;
    }

    public void CopyTo(Span<T> destination) => ((ReadOnlySpan<T>)this).CopyTo(destination);
    public T[] ToArray() => ((ReadOnlySpan<T>)this).ToArray();
    public override string ToString() => ((ReadOnlySpan<T>)this).ToString();

    internal void CopyFrom(T[] source, int sourceStart, int count)
    {
        Require.Argument(count <= Length);
        if (count != 0) Array.Move(source, sourceStart, items, Vm.AsInt(start), count);
    }
}
