using System.Numerics;
using Pila;

namespace System;

// Strings made from one other string: cut, trimmed, padded, recased or with parts replaced.
public sealed partial class String
{
    public string Substring(int startIndex) => Substring(startIndex, Vm.AsInt(Vm.Size(this) - startIndex));

    public string Substring(int startIndex, int length)
    {
        Require.Stretch(Length, startIndex, length);
        return Vm.ToText(Vm.Slice(this, startIndex, length));
    }

    public string Remove(int startIndex) => Substring(0, startIndex);

    public string Remove(int startIndex, int count)
    {
        Require.Stretch(Length, startIndex, count);
        return Vm.ToText(Vm.Cat(Vm.Left(this, startIndex), Bytes.From(this, (BigInteger)startIndex + count)));
    }

    public string Insert(int startIndex, string value)
    {
        Require.NotNull(value);
        Require.Stretch(Length, startIndex, 0);
        return Vm.ToText(Vm.Cat(Vm.Cat(Vm.Left(this, startIndex), value), Bytes.From(this, startIndex)));
    }

    public string Replace(char oldChar, char newChar) =>
        Replaced(Bytes.Encode(oldChar), Bytes.Encode(newChar));

    public string Replace(string oldValue, string newValue)
    {
        Require.Argument(Given(oldValue).Length != 0);
        return Replaced(oldValue, Bytes.OrEmpty(newValue));
    }

    private string Replaced(object part, object replacement)
    {
        object text = "";
        BigInteger done = 0;
        for (int at; (at = Bytes.Find(this, part, done)) >= 0; done = at + Vm.Size(part))
            text = Vm.Cat(Vm.Cat(text, Bytes.Between(this, done, at)), replacement);
        return done == 0 ? this : Vm.ToText(Vm.Cat(text, Bytes.From(this, done)));
    }

    public string ToLower() => Bytes.FlipCase(this, 'A');
    public string ToUpper() => Bytes.FlipCase(this, 'a');
    public string ToLowerInvariant() => ToLower();
    public string ToUpperInvariant() => ToUpper();

    public string PadLeft(int totalWidth) => PadLeft(totalWidth, ' ');
    public string PadRight(int totalWidth) => PadRight(totalWidth, ' ');

    public string PadLeft(int totalWidth, char paddingChar) =>
        Vm.ToText(Vm.Cat(Padding(totalWidth, paddingChar), this));

    public string PadRight(int totalWidth, char paddingChar) =>
        Vm.ToText(Vm.Cat(this, Padding(totalWidth, paddingChar)));

    private object Padding(int width, char c)
    {
        Require.NotNegative(width);
        return Bytes.Repeat(Bytes.Encode(c), width - Vm.Size(this));
    }

    public string Trim() => Kept(TextStart(), TextEnd());
    public string TrimStart() => Kept(TextStart(), Length);
    public string TrimEnd() => Kept(0, TextEnd());

    public string Trim(char trimChar) => Kept(StartAfter(trimChar), EndBefore(trimChar));
    public string TrimStart(char trimChar) => Kept(StartAfter(trimChar), Length);
    public string TrimEnd(char trimChar) => Kept(0, EndBefore(trimChar));

    public string Trim(params char[] trimChars) => Kept(StartAfter(trimChars), EndBefore(trimChars));
    public string TrimStart(params char[] trimChars) => Kept(StartAfter(trimChars), Length);
    public string TrimEnd(params char[] trimChars) => Kept(0, EndBefore(trimChars));

    /// <summary>The ends cross when all is trimmed from both sides.</summary>
    private string Kept(BigInteger start, BigInteger end)
    {
        if (start >= end) return "";
        return end - start == Length ? this : Vm.ToText(Bytes.Between(this, start, end));
    }

    private BigInteger TextStart()
    {
        BigInteger start = 0;
        while (start < Length && char.IsWhiteSpace(Vm.ByteAt(this, start))) start++;
        return start;
    }

    private BigInteger TextEnd()
    {
        BigInteger end = Length;
        while (end > 0 && char.IsWhiteSpace(Vm.ByteAt(this, end - 1))) end--;
        return end;
    }

    private BigInteger StartAfter(char c)
    {
        object mark = Bytes.Encode(c);
        BigInteger start = 0;
        while (Bytes.MatchesAt(this, start, mark)) start += Vm.Size(mark);
        return start;
    }

    private BigInteger EndBefore(char c)
    {
        object mark = Bytes.Encode(c);
        BigInteger end = Length;
        while (Bytes.MatchesAt(this, end - Vm.Size(mark), mark)) end -= Vm.Size(mark);
        return end;
    }

    private BigInteger StartAfter(char[] chars)
    {
        if (MeansWhiteSpace(chars)) return TextStart();
        BigInteger start = 0;
        for (BigInteger size; (size = SizeOfCharAt(start, chars)) != 0;) start += size;
        return start;
    }

    private BigInteger EndBefore(char[] chars)
    {
        if (MeansWhiteSpace(chars)) return TextEnd();
        BigInteger end = Length;
        // A char has up to three bytes, so look that far back for one that reaches the end.
        for (BigInteger at = end - 1; at >= 0 && end - at <= 3; at--)
            if (at + SizeOfCharAt(at, chars) == end) end = at;
        return end;
    }

    private static bool MeansWhiteSpace(char[] chars) => chars is null || chars.Length == 0;
}
