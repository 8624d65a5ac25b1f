using System.Collections.Generic;
using System.Numerics;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

// Strings made from several pieces. A null piece counts as empty.
public sealed partial class String
{
    public static string Concat(string str0, string str1) =>
        Vm.ToText(Vm.Cat(Bytes.OrEmpty(str0), Bytes.OrEmpty(str1)));

    public static string Concat(string str0, string str1, string str2) =>
        Vm.ToText(Vm.Cat(Vm.Cat(Bytes.OrEmpty(str0), Bytes.OrEmpty(str1)), Bytes.OrEmpty(str2)));

    public static string Concat(string str0, string str1, string str2, string str3)
    {
        byte[] firstTwo = Vm.Cat(Bytes.OrEmpty(str0), Bytes.OrEmpty(str1));
        return Vm.ToText(Vm.Cat(Vm.Cat(firstTwo, Bytes.OrEmpty(str2)), Bytes.OrEmpty(str3)));
    }

    // C# turns `s + c` into these. They are inlined so that no span is ever built.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static string Concat(ReadOnlySpan<char> str0, ReadOnlySpan<char> str1) =>
        Vm.ToText(Vm.Cat(str0.Utf8, str1.Utf8));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static string Concat(ReadOnlySpan<char> str0, ReadOnlySpan<char> str1, ReadOnlySpan<char> str2) =>
        Vm.ToText(Vm.Cat(Vm.Cat(str0.Utf8, str1.Utf8), str2.Utf8));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static string Concat(
        ReadOnlySpan<char> str0, ReadOnlySpan<char> str1, ReadOnlySpan<char> str2, ReadOnlySpan<char> str3) =>
        Vm.ToText(Vm.Cat(Vm.Cat(Vm.Cat(str0.Utf8, str1.Utf8), str2.Utf8), str3.Utf8));

    public static string Concat(object arg0) => Values.Text(arg0) ?? "";
    public static string Concat(object arg0, object arg1) => Concat(Values.Text(arg0), Values.Text(arg1));

    public static string Concat(object arg0, object arg1, object arg2) =>
        Concat(Values.Text(arg0), Values.Text(arg1), Values.Text(arg2));

    public static string Concat(params string[] values) => JoinArray("", values);
    public static string Concat(params object[] args) => JoinArray("", args);
    public static string Concat(ReadOnlySpan<string> values) => JoinArray("", values.ToArray());
    public static string Concat(ReadOnlySpan<object> args) => JoinArray("", args.ToArray());
    public static string Concat(IEnumerable<string> values) => JoinSequence("", values);
    public static string Concat<T>(IEnumerable<T> values) => JoinSequence("", values);

    public static string Join(char separator, params string[] value) =>
        JoinArray(Bytes.Encode(separator), value);

    public static string Join(char separator, params object[] values) =>
        JoinArray(Bytes.Encode(separator), values);

    public static string Join<T>(char separator, IEnumerable<T> values) =>
        JoinSequence(Bytes.Encode(separator), values);

    public static string Join(string separator, params string[] value) =>
        JoinArray(Bytes.OrEmpty(separator), value);

    public static string Join(string separator, params object[] values) =>
        JoinArray(Bytes.OrEmpty(separator), values);

    public static string Join(string separator, IEnumerable<string> values) =>
        JoinSequence(Bytes.OrEmpty(separator), values);

    public static string Join<T>(string separator, IEnumerable<T> values) =>
        JoinSequence(Bytes.OrEmpty(separator), values);

    public static string Join(char separator, ReadOnlySpan<string> value) => Join(separator, value.ToArray());
    public static string Join(char separator, ReadOnlySpan<object> values) => Join(separator, values.ToArray());
    public static string Join(string separator, ReadOnlySpan<string> value) => Join(separator, value.ToArray());
    public static string Join(string separator, ReadOnlySpan<object> values) => Join(separator, values.ToArray());

    private static string JoinArray<T>(object separator, T[] pieces)
    {
        Require.NotNull(pieces);
        object text = "";
        for (int i = 0; i < pieces.Length; i++)
            text = Appended(text, separator, i == 0, Values.Text(pieces[i]));
        return Vm.ToText(text);
    }

    private static string JoinSequence<T>(object separator, IEnumerable<T> pieces)
    {
        Require.NotNull(pieces);
        object text = "";
        bool isFirst = true;
        // Not foreach, whose `finally` Legacy could not run.
        IEnumerator<T> cursor = pieces.GetEnumerator();
        for (; cursor.MoveNext(); isFirst = false)
            text = Appended(text, separator, isFirst, Values.Text(cursor.Current));
        cursor.Dispose();
        return Vm.ToText(text);
    }

    private static object Appended(object text, object separator, bool isFirst, string piece)
    {
        if (isFirst) return Bytes.OrEmpty(piece);
        if (Vm.Size(separator) != 0) text = Vm.Cat(text, separator);
        return Vm.Cat(text, Bytes.OrEmpty(piece));
    }

    public static string Format(string format, object arg0) => Format(format, new[] { arg0 });

    public static string Format(string format, object arg0, object arg1) =>
        Format(format, new[] { arg0, arg1 });

    public static string Format(string format, object arg0, object arg1, object arg2) =>
        Format(format, new[] { arg0, arg1, arg2 });

    public static string Format(string format, ReadOnlySpan<object> args) => Format(format, args.ToArray());

    public static string Format(IFormatProvider provider, string format, params object[] args) =>
        Format(format, args);

    public static string Format(string format, params object[] args)
    {
        Require.NotNull(format);
        Require.NotNull(args);
        object text = "";
        BigInteger done = 0, size = format.Length;
        for (BigInteger at = 0; at < size; at++)
        {
            char brace = Vm.ByteAt(format, at);
            if (brace is not ('{' or '}')) continue;
            text = Vm.Cat(text, Bytes.Between(format, done, at));
            at++;
            if (at < size && Vm.ByteAt(format, at) == brace)
            {
                // Of a doubled brace, the second begins the next literal stretch.
                done = at;
                continue;
            }
            int close = Bytes.Find(format, "}", at);
            if (brace == '}' || close < 0) Require.ThrowMalformed();
            text = Vm.Cat(text, format.Hole(at, close, args));
            at = close;
            done = at + 1;
        }
        return Vm.ToText(Vm.Cat(text, Bytes.From(format, done)));
    }

    /// <summary>The text for what is between a format's braces: <c>index[,alignment][:specifier]</c>.</summary>
    private object Hole(BigInteger at, BigInteger end, object[] args)
    {
        BigInteger index = NumberAt(ref at), alignment = 0;
        if (Vm.ByteAt(this, at) == ',')
        {
            do at++; while (Vm.ByteAt(this, at) == ' ');
            bool isLeft = Vm.ByteAt(this, at) == '-';
            if (isLeft) at++;
            alignment = isLeft ? -NumberAt(ref at) : NumberAt(ref at);
        }
        if (index >= args.Length || (at != end && Vm.ByteAt(this, at) != ':')) Require.ThrowMalformed();
        object item = Vm.ItemAt(args, index);
        string text = at == end
            ? Values.Text(item)
            : NumberFormat.OfItem(item, Vm.ToText(Bytes.Between(this, at + 1, end)));
        return NumberFormat.Aligned(Bytes.OrEmpty(text), alignment);
    }

    /// <summary>Reads a number, and any spaces after it.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private BigInteger NumberAt(ref BigInteger at)
    {
        if (!char.IsAsciiDigit(Vm.ByteAt(this, at))) Require.ThrowMalformed();
        BigInteger number = 0;
        for (; char.IsAsciiDigit(Vm.ByteAt(this, at)); at++) number = number * 10 + Vm.ByteAt(this, at) - '0';
        while (Vm.ByteAt(this, at) == ' ') at++;
        return number;
    }
}
