using System;
using System.Numerics;
using Neo.SmartContract.Framework.Attributes;

namespace Neo.SmartContract.Framework;

public static class Helper
{
    /// <summary>Always one byte, where CONVERT would give none for zero and two from 128 up.</summary>
    public static byte[] ToByteArray(this byte source) => new[] { (byte)Item.As<int>(Item.As<BigInteger>(source) & 0xFF) };

    [OpCode(OpCode.CONVERT, "30")]
    public static extern byte[] ToByteArray(this sbyte source);

    [OpCode(OpCode.CONVERT, "30")]
    public static extern byte[] ToByteArray(this string source);

    [OpCode(OpCode.CONVERT, "28")]
    public static extern string ToByteString(this byte[] source);

    [OpCode(OpCode.NUMEQUAL)]
    public static extern bool NumEqual(BigInteger a, BigInteger b);

    [OpCode(OpCode.NUMNOTEQUAL)]
    public static extern bool NumNotEqual(BigInteger a, BigInteger b);

    /// <summary>Whether <c>a ≤ x &lt; b</c>.</summary>
    [OpCode(OpCode.WITHIN)]
    public static extern bool Within(this BigInteger x, BigInteger a, BigInteger b);

    [OpCode(OpCode.WITHIN)]
    public static extern bool Within(this int x, BigInteger a, BigInteger b);

    // The As methods take an Integer that is one byte long, and the To methods any that a byte can spell.
    // Other values fault. As with nccs, all four give an Integer that is stored as that one byte, so a
    // `byte` from 128 up is negative.
    public static sbyte AsSbyte(this BigInteger source) => (sbyte)InRange(source, -128, 128);
    public static byte AsByte(this BigInteger source) => Item.As<byte>(AsSbyte(source));
    public static sbyte ToSbyte(this BigInteger source) => (sbyte)InRange(source, -128, 256);
    public static byte ToByte(this BigInteger source) => Item.As<byte>((sbyte)InRange(source, 0, 256));

    public static sbyte AsSbyte(this int source) => AsSbyte((BigInteger)source);
    public static byte AsByte(this int source) => AsByte((BigInteger)source);
    public static sbyte ToSbyte(this int source) => ToSbyte((BigInteger)source);
    public static byte ToByte(this int source) => ToByte((BigInteger)source);

    [OpCode(OpCode.CAT)]
    public static extern byte[] Concat(this byte[] first, byte[] second);

    [OpCode(OpCode.CAT)]
    public static extern byte[] Concat(this byte[] first, ByteString second);

#if V3_3_OR_GREATER
    public static ByteString Concat(this ByteString first, ByteString second) =>
        (ByteString)Item.Cat(first, second);
#endif

    [OpCode(OpCode.SUBSTR)]
    public static extern byte[] Range(this byte[] source, int index, int count);

    [OpCode(OpCode.LEFT)]
    public static extern byte[] Take(this byte[] source, int count);

    [OpCode(OpCode.RIGHT)]
    public static extern byte[] Last(this byte[] source, int count);

    /// <summary>Reverses in place, and returns the same array.</summary>
    public static byte[] Reverse(this Array source)
    {
        Item.Reverse(source);
        return (byte[])source;
    }

    [OpCode(OpCode.SQRT)]
    public static extern BigInteger Sqrt(this BigInteger x);

#if V3_3_OR_GREATER
    [OpCode(OpCode.MODMUL)]
    public static extern BigInteger ModMultiply(this BigInteger x, BigInteger y, BigInteger modulus);

    public static BigInteger ModInverse(this BigInteger value, BigInteger modulus) =>
        Item.ModPow(value, -1, modulus);
#endif

    private static int InRange(BigInteger value, BigInteger first, BigInteger pastLast)
    {
        ExecutionEngine.Assert(value.Within(first, pastLast));
        return (int)(object)value;
    }
}
