using Pila;

namespace System;

/// <summary>C# 14 also binds calls on arrays to these, as in <c>array.Contains(x)</c>.</summary>
public static class MemoryExtensions
{
    public static Span<T> AsSpan<T>(this T[] array) => new(array);
    public static Span<T> AsSpan<T>(this T[] array, int start) => new Span<T>(array).Slice(start);
    public static Span<T> AsSpan<T>(this T[] array, int start, int length) => new(array, start, length);

    public static ReadOnlySpan<char> AsSpan(this string text) => new(Bytes.OrEmpty(text));
    public static ReadOnlySpan<char> AsSpan(this string text, int start) => AsSpan(text).Slice(start);

    public static ReadOnlySpan<char> AsSpan(this string text, int start, int length) =>
        AsSpan(text).Slice(start, length);

    public static bool Contains<T>(this ReadOnlySpan<T> span, T value) => IndexOf(span, value) >= 0;

    public static int IndexOf<T>(this ReadOnlySpan<T> span, T value)
    {
        for (int i = 0; i < span.Length; i++)
            if (Values.AreEqual(span[i], value)) return i;
        return -1;
    }

    public static bool SequenceEqual<T>(this ReadOnlySpan<T> span, ReadOnlySpan<T> other) =>
        span.Length == other.Length && StartsWith(span, other);

    public static bool StartsWith<T>(this ReadOnlySpan<T> span, ReadOnlySpan<T> value)
    {
        if (value.Length > span.Length) return false;
        for (int i = 0; i < value.Length; i++)
            if (!Values.AreEqual(span[i], value[i])) return false;
        return true;
    }

    public static bool EndsWith<T>(this ReadOnlySpan<T> span, ReadOnlySpan<T> value) =>
        value.Length <= span.Length && StartsWith(span.Slice(span.Length - value.Length), value);

    public static void Reverse<T>(this Span<T> span)
    {
        for (int low = 0, high = span.Length - 1; low < high; low++, high--)
        {
            T held = span[low];
            span[low] = span[high];
            span[high] = held;
        }
    }
}
