using System.Collections;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

/// <summary>A ByteString of UTF-8: lengths and indexes count bytes. Every comparison is ordinal.</summary>
public sealed partial class String : IEquatable<string>, IComparable<string>, IEnumerable<char>
{
    public static readonly string Empty = "";

    private String() { }

    public static string New(char c, int count)
    {
        Require.NotNegative(count);
        return Vm.ToText(Bytes.Repeat(Bytes.Encode(c), count));
    }

    public static string New(char[] value) => value is null ? "" : New(value, 0, value.Length);

    public static string New(char[] value, int startIndex, int length)
    {
        Require.NotNull(value);
        Require.Stretch(value.Length, startIndex, length);
        return Vm.ToText(Bytes.Encode(value, startIndex, length));
    }

    public static string New(ReadOnlySpan<char> value) => Vm.ToText(value.Utf8);

    public extern int Length { [Primitive("SIZE")] get; }

    [IndexerName("Chars")]
    public extern char this[int index] { [Primitive("PICKITEM")] get; }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static implicit operator ReadOnlySpan<char>(string value) => new(Bytes.OrEmpty(value));

    [Primitive("EQUAL")] public static extern bool operator ==(string a, string b);
    public static bool operator !=(string a, string b) => !(a == b);

    [Primitive("EQUAL")] public static extern bool Equals(string a, string b);
    public bool Equals(string value) => this == value;
    public override bool Equals(object obj) => Vm.Equal(this, obj);
    public bool Equals(string value, StringComparison comparisonType) => Equals(this, value, comparisonType);

    public static bool Equals(string a, string b, StringComparison comparisonType) =>
        Folded(a, comparisonType) == Folded(b, comparisonType);

    public override int GetHashCode() => Bytes.Hash(this);
    public override string ToString() => this;

    public int CompareTo(string strB) => Compare(this, strB);
    public static int Compare(string strA, string strB) => Vm.Sign(CompareOrdinal(strA, strB));

    public static int Compare(string strA, string strB, bool ignoreCase) =>
        ignoreCase ? Compare(strA?.ToUpper(), strB?.ToUpper()) : Compare(strA, strB);

    public static int Compare(string strA, string strB, StringComparison comparisonType)
    {
        int difference = CompareOrdinal(Folded(strA, comparisonType), Folded(strB, comparisonType));
        return comparisonType >= StringComparison.Ordinal ? difference : Vm.Sign(difference);
    }

    public static int CompareOrdinal(string strA, string strB)
    {
        if (!Known.IsLegacy())
        {
            if (strA is null) return strB is null ? 0 : -1;
            if (strB is null) return 1;
        }
        return Bytes.Compare(strA, strB);
    }

    /// <summary>The text as the comparison sees it. Those that ignore case have the odd values.</summary>
    private static string Folded(string text, StringComparison comparison) =>
        ((int)comparison & 1) == 0 ? text : text?.ToUpper();

    public static bool IsNullOrEmpty(string value) => value is null || value.Length == 0;

    public static bool IsNullOrWhiteSpace(string value) => value is null || value.TextStart() == value.Length;

    /// <summary>One char for each byte, as indexing gives.</summary>
    public char[] ToCharArray()
    {
        var chars = new char[Length];
        for (int i = 0; i < chars.Length; i++) chars[i] = this[i];
        return chars;
    }

    IEnumerator<char> IEnumerable<char>.GetEnumerator() => Pila.Runtime.Enumerate<char>(this);
    IEnumerator IEnumerable.GetEnumerator() => Pila.Runtime.EnumerateObjects(this);
}

public enum StringComparison
{
    CurrentCulture,
    CurrentCultureIgnoreCase,
    InvariantCulture,
    InvariantCultureIgnoreCase,
    Ordinal,
    OrdinalIgnoreCase,
}
