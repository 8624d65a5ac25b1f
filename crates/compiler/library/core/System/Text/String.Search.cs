using System.Numerics;
using Pila;

namespace System;

// These loop over bytes. StdLib's memorySearch would cost more on short text, refuse long text and need a
// permission.
public sealed partial class String
{
    public bool Contains(char value) => IndexOf(value) >= 0;
    public bool Contains(string value) => IndexOf(value) >= 0;

    public bool Contains(string value, StringComparison comparisonType) =>
        IndexOf(value, comparisonType) >= 0;

    public bool StartsWith(char value) => Bytes.MatchesAt(this, 0, Bytes.Encode(value));
    public bool StartsWith(string value) => Bytes.MatchesAt(this, 0, Given(value));

    public bool StartsWith(string value, StringComparison comparisonType) =>
        Folded(this, comparisonType).StartsWith(Folded(value, comparisonType));

    public bool EndsWith(char value) => HasSuffix(Bytes.Encode(value));
    public bool EndsWith(string value) => HasSuffix(Given(value));

    public bool EndsWith(string value, StringComparison comparisonType) =>
        Folded(this, comparisonType).EndsWith(Folded(value, comparisonType));

    public int IndexOf(char value) => Bytes.Find(this, Bytes.Encode(value), 0);
    public int IndexOf(char value, int startIndex) => FindFrom(Bytes.Encode(value), startIndex);
    public int IndexOf(string value) => Bytes.Find(this, Given(value), 0);
    public int IndexOf(string value, int startIndex) => FindFrom(Given(value), startIndex);

    public int IndexOf(char value, int startIndex, int count) =>
        FindWithin(Bytes.Encode(value), startIndex, count);

    public int IndexOf(string value, int startIndex, int count) =>
        FindWithin(Given(value), startIndex, count);

    public int IndexOf(string value, StringComparison comparisonType) =>
        Folded(this, comparisonType).IndexOf(Folded(value, comparisonType));

    public int IndexOf(string value, int startIndex, StringComparison comparisonType) =>
        Folded(this, comparisonType).IndexOf(Folded(value, comparisonType), startIndex);

    public int IndexOfAny(char[] anyOf)
    {
        Require.NotNull(anyOf);
        for (int at = 0; at < Length; at++)
            if (SizeOfCharAt(at, anyOf) != 0) return at;
        return -1;
    }

    public int LastIndexOf(char value) => Bytes.FindLast(this, Bytes.Encode(value), Length);
    public int LastIndexOf(string value) => Bytes.FindLast(this, Given(value), Length);

    public int LastIndexOf(char value, int startIndex)
    {
        if (Length == 0) return -1;
        Require.Stretch(Length, startIndex, 1);
        return Bytes.FindLast(this, Bytes.Encode(value), (BigInteger)startIndex + 1);
    }

    public int LastIndexOf(string value, StringComparison comparisonType) =>
        Folded(this, comparisonType).LastIndexOf(Folded(value, comparisonType));

    private static string Given(string argument)
    {
        Require.NotNull(argument);
        return argument;
    }

    private bool HasSuffix(object part) => Bytes.MatchesAt(this, Length - Vm.Size(part), part);

    private int FindFrom(object part, int start)
    {
        Require.Stretch(Length, start, 0);
        return Bytes.Find(this, part, start);
    }

    private int FindWithin(object part, BigInteger start, BigInteger count)
    {
        Require.Stretch(Length, start, count);
        int at = Bytes.Find(this, part, start);
        return at + Vm.Size(part) <= start + count ? at : -1;
    }

    /// <summary>How many bytes at the position spell one of the chars; zero if none do.</summary>
    private BigInteger SizeOfCharAt(BigInteger at, char[] chars)
    {
        foreach (char c in chars)
        {
            object mark = Bytes.Encode(c);
            if (Bytes.MatchesAt(this, at, mark)) return Vm.Size(mark);
        }
        return 0;
    }
}
