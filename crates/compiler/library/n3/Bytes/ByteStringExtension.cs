#if V3_7_OR_GREATER
using System;
using Neo.SmartContract.Framework.Native;

namespace Neo.SmartContract.Framework;

public static class ByteStringExtension
{
    public static bool IsNumber(this ByteString byteString) => AllBetween(byteString, '0', '9');
    public static bool IsLowerAlphabet(this ByteString byteString) => AllBetween(byteString, 'a', 'z');
    public static bool IsUpperAlphabet(this ByteString byteString) => AllBetween(byteString, 'A', 'Z');

    public static bool IsAlphabet(this ByteString byteString)
    {
        foreach (char c in (string)byteString)
            if (!char.IsAsciiLetter(c)) return false;
        return true;
    }

    public static int IndexOf(this ByteString byteString, ByteString byteToFind) =>
        StdLib.MemorySearch(byteString, byteToFind);

    public static bool Contains(this ByteString byteString, ByteString byteToFind) =>
        IndexOf(byteString, byteToFind) >= 0;

    public static bool StartsWith(this ByteString byteString, ByteString byteToFind) =>
        ((string)byteString).StartsWith((string)byteToFind);

    public static bool EndsWith(this ByteString byteString, ByteString byteToFind) =>
        ((string)byteString).EndsWith((string)byteToFind);

#if V3_9_OR_GREATER
    [Obsolete("Use StartsWith.")]
#endif
    public static bool StartWith(this ByteString byteString, ByteString byteToFind) =>
        StartsWith(byteString, byteToFind);

    [Obsolete("Use EndsWith.")]
    public static bool EndWith(this ByteString byteString, ByteString byteToFind) =>
        EndsWith(byteString, byteToFind);

    private static bool AllBetween(string text, char first, char last)
    {
        foreach (char c in text)
            if (c < first || c > last) return false;
        return true;
    }
}
#endif
