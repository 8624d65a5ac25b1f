using System.Numerics;

namespace Pila;

/// <summary>
/// Searching and building text as bytes. Results are left unconverted: CONVERT costs four times what CAT
/// does, so a caller converts once, at its end.
/// </summary>
internal static class Bytes
{
    public static object OrEmpty(string text)
    {
        if (Known.IsLegacy()) return text;
        return text ?? "";
    }

    /// <summary>The char's UTF-8. Half of a surrogate pair has none and gives U+FFFD.</summary>
    public static object Encode(char c)
    {
        // An Integer from 1 to 127 already is its one byte. Legacy could not convert it to bytes afterwards.
        if (!Known.IsLegacy() && Vm.Within(c, 1, 0x80)) return c;
        return EncodeAny(c);
    }

    /// <summary>Packs the bytes into an Integer, below a 1 that stops them from being shortened.</summary>
    private static byte[] EncodeAny(BigInteger code)
    {
        if (code < 0x80) return Vm.Left(0x1_00 | code, 1);
        if (code < 0x800) return Vm.Left(0x1_80_C0 | (code & 0x3F) << 8 | code >> 6, 2);
        if (Vm.Within(code, 0xD800, 0xE000)) code = 0xFFFD;
        return Vm.Left(0x1_80_80_E0 | (code & 0x3F) << 16 | (code & 0xFC0) << 2 | code >> 12, 3);
    }

    public static object Encode(char[] chars, BigInteger start, BigInteger count)
    {
        object text = "";
        for (BigInteger end = start + count; start < end; start++)
            text = Vm.Cat(text, Encode(chars[Vm.AsInt(start)]));
        return text;
    }

    /// <summary>Doubles the piece as it goes, to need few CATs. A count below one gives nothing.</summary>
    public static object Repeat(object piece, BigInteger count)
    {
        object text = "";
        while (count > 0)
        {
            if (!count.IsEven) text = Vm.Cat(text, piece);
            count >>= 1;
            if (count != 0) piece = Vm.Cat(piece, piece);
        }
        return text;
    }

    public static byte[] Between(object text, BigInteger start, BigInteger end) =>
        Vm.Slice(text, start, end - start);

    public static byte[] From(object text, BigInteger start) => Between(text, start, Vm.Size(text));

    /// <summary>False, too, where the part would reach outside the text.</summary>
    public static bool MatchesAt(object text, BigInteger at, object part)
    {
        BigInteger size = Vm.Size(part);
        if (at < 0 || at + size > Vm.Size(text)) return false;
        for (BigInteger i = 0; i < size; i++)
            if (Vm.ByteAt(text, at + i) != Vm.ByteAt(part, i)) return false;
        return true;
    }

    /// <summary>The first place of the part at or after <paramref name="start"/>, or -1.</summary>
    public static int Find(object text, object part, BigInteger start)
    {
        if (Vm.Size(part) == 0) return Vm.AsInt(start);
        char first = Vm.ByteAt(part, 0);
        for (BigInteger size = Vm.Size(text); start < size; start++)
            if (Vm.ByteAt(text, start) == first && MatchesAt(text, start, part)) return Vm.AsInt(start);
        return -1;
    }

    /// <summary>The last place where the part ends at or before <paramref name="end"/>, or -1.</summary>
    public static int FindLast(object text, object part, BigInteger end)
    {
        for (BigInteger at = end - Vm.Size(part); at >= 0; at--)
            if (MatchesAt(text, at, part)) return Vm.AsInt(at);
        return -1;
    }

    /// <summary>The difference of the first unequal bytes, or else of the sizes.</summary>
    public static int Compare(object left, object right)
    {
        BigInteger common = BigInteger.Min(Vm.Size(left), Vm.Size(right));
        for (BigInteger i = 0; i < common; i++)
        {
            int difference = Vm.ByteAt(left, i) - Vm.ByteAt(right, i);
            if (difference != 0) return difference;
        }
        return Vm.AsInt(Vm.Size(left) - Vm.Size(right));
    }

    /// <summary>Changes the case of the 26 letters that begin at <paramref name="letterA"/>.</summary>
    public static string FlipCase(string text, BigInteger letterA)
    {
        object flipped = "";
        BigInteger done = 0, size = Vm.Size(text);
        for (BigInteger at = 0; at < size; at++)
        {
            BigInteger code = Vm.ByteAt(text, at);
            if (!Vm.Within(code, letterA, letterA + 26)) continue;
            if (done < at) flipped = Vm.Cat(flipped, Between(text, done, at));
            flipped = Vm.Cat(flipped, code ^ 0x20);
            done = at + 1;
        }
        return done == 0 ? text : Vm.ToText(Vm.Cat(flipped, From(text, done)));
    }

    /// <summary>.NET's hash of a string differs from run to run, so any function will do.</summary>
    public static int Hash(object text)
    {
        BigInteger hash = 0;
        for (BigInteger i = 0; i < Vm.Size(text); i++) hash = (hash * 31 + Vm.ByteAt(text, i)) & int.MaxValue;
        return Vm.AsInt(hash);
    }
}
