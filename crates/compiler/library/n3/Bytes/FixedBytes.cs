using System;
using System.Numerics;

namespace Neo.SmartContract.Framework;

/// <summary>What hashes and public keys share: they are ByteStrings of one size.</summary>
internal static class FixedBytes
{
    /// <summary>The most hex digits that are gathered in one Integer, well within its 256 bits.</summary>
    private const int DigitsInChunk = 32;

    /// <summary>A caller can pass any item, so the type is tested first.</summary>
    public static bool IsValid(ByteString? item, int size) => Item.IsByteString(item) && item.Length == size;

    /// <summary>As with any cast, null stays null.</summary>
    public static ByteString? FromBuffer(byte[]? buffer, int size)
    {
        if (buffer is not null && buffer.Length != size) throw new FormatException("wrong length");
        return (ByteString)buffer;
    }

    /// <summary>Reads big-endian hex, with or without "0x", into little-endian bytes.</summary>
    public static byte[] FromReversedHex(string text, BigInteger size)
    {
        int start = text.Length > 1 && text[0] == '0' && text[1] is 'x' or 'X' ? 2 : 0;
        if (text.Length - start != 2 * size) throw new FormatException("wrong length");
        object bytes = "";
        for (int at = start; at < text.Length; at += DigitsInChunk)
        {
            int end = Math.Min(at + DigitsInChunk, text.Length);
            // The leading 1 keeps the Integer from dropping high zero bytes; LEFT cuts it off.
            BigInteger chunk = 1;
            for (int i = at; i < end; i++) chunk = chunk * 16 + DigitValue(text[i]);
            bytes = Item.Cat(Item.Left(chunk, (end - at) / 2), bytes);
        }
        return (byte[])bytes;
    }

    private static int DigitValue(char digit)
    {
        if (!char.IsAsciiHexDigit(digit)) throw new FormatException("not hex");
        return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
    }
}
