using System;
using System.Numerics;

namespace Neo.SmartContract.Framework;

public static class Helper
{
    [Script]
    public static extern byte[] AsByteArray(this byte source);

    [Script]
    public static extern byte[] AsByteArray(this sbyte source);

    [Script]
    public static extern byte[] AsByteArray(this sbyte[] source);

    [Script]
    public static extern sbyte[] AsSbyteArray(this byte[] source);

    [Script]
    public static extern BigInteger AsBigInteger(this byte[] source);

    /// <summary>Unlike AsBigInteger, yields an Integer item, whose bytes are the shortest form.</summary>
    public static BigInteger ToBigInteger(this byte[] source) => -(-source.AsBigInteger());

    [Script]
    public static extern byte[] AsByteArray(this BigInteger source);

    [Script]
    public static extern byte[] AsByteArray(this string source);

    [Script]
    public static extern string AsString(this byte[] source);

    [OpCode(OpCode.WITHIN)]
    public static extern bool Within(this BigInteger x, BigInteger a, BigInteger b);

    [OpCode(OpCode.WITHIN)]
    public static extern bool Within(this int x, BigInteger a, BigInteger b);

    [OpCode(OpCode.THROWIFNOT)]
    public static extern void Assert(this bool b);

    public static sbyte AsSbyte(this BigInteger source) => (sbyte)(object)InRange(source, -128, 128);
    public static sbyte AsSbyte(this int source) => AsSbyte((BigInteger)source);
    public static byte AsByte(this BigInteger source) => (byte)(object)InRange(source, -128, 128);
    public static byte AsByte(this int source) => AsByte((BigInteger)source);
    public static sbyte ToSbyte(this BigInteger source) => (sbyte)(object)Signed(InRange(source, -128, 256));
    public static sbyte ToSbyte(this int source) => ToSbyte((BigInteger)source);
    public static byte ToByte(this BigInteger source) => (byte)(object)Signed(InRange(source, 0, 256));
    public static byte ToByte(this int source) => ToByte((BigInteger)source);

    [OpCode(OpCode.CAT)]
    public static extern byte[] Concat(this byte[] first, byte[] second);

    [NonemitWithConvert(ConvertMethod.HexToBytes)]
    public static extern byte[] HexToBytes(this string hex);

    [OpCode(OpCode.SUBSTR)]
    public static extern byte[] Range(this byte[] source, int index, int count);

    [OpCode(OpCode.LEFT)]
    public static extern byte[] Take(this byte[] source, int count);

    [OpCode(OpCode.RIGHT)]
    public static extern byte[] Last(this byte[] source, int count);

    /// <summary>A reversed copy: Legacy's bytes cannot be changed in place.</summary>
    public static byte[] Reverse(this byte[] source)
    {
        byte[] reversed = "".AsByteArray();
        for (int i = 0; i < source.Length; i++) reversed = source.Range(i, 1).Concat(reversed);
        return reversed;
    }

    [Script]
    public static extern Delegate ToDelegate(this byte[] source);

    [NonemitWithConvert(ConvertMethod.ToScriptHash)]
    public static extern byte[] ToScriptHash(this string address);

    [NonemitWithConvert(ConvertMethod.ToBigInteger)]
    public static extern BigInteger ToBigInteger(this string text);

    [Syscall("Neo.Runtime.Serialize")]
    public static extern byte[] Serialize(this object source);

    [Syscall("Neo.Runtime.Deserialize")]
    public static extern object Deserialize(this byte[] source);

    private static BigInteger InRange(BigInteger value, BigInteger first, BigInteger pastLast)
    {
        value.Within(first, pastLast).Assert();
        return value;
    }

    /// <summary>Even a byte is kept signed, or AsByteArray would give two bytes from 128 up.</summary>
    private static BigInteger Signed(BigInteger value) => value > 127 ? value - 256 : value;
}
