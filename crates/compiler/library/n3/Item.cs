using System.Numerics;
using Neo.SmartContract.Framework.Attributes;

namespace Neo.SmartContract.Framework;

/// <summary>Operations on untyped items, from which the longer members are written.</summary>
internal static class Item
{
    [OpCode(OpCode.NOP)]
    public static extern T[] AsArray<T>(object item);

    /// <summary>Unlike a cast to a hash or a key, this checks no size.</summary>
    [OpCode(OpCode.NOP)]
    public static extern T As<T>(object? item);

    [OpCode(OpCode.ISTYPE, "28")]
    public static extern bool IsByteString(object? item);

    [OpCode(OpCode.EQUAL)]
    public static extern bool Equal(object? left, object? right);

    /// <summary>Null stays null.</summary>
    [OpCode(OpCode.CONVERT, "21")]
    public static extern BigInteger ToInteger(object? bytes);

    [OpCode(OpCode.CAT)]
    public static extern byte[] Cat(object bytes, object moreBytes);

    [OpCode(OpCode.LEFT)]
    public static extern byte[] Left(object bytes, BigInteger count);

    [OpCode(OpCode.REVERSEITEMS)]
    public static extern void Reverse(object items);

    [OpCode(OpCode.MODPOW)]
    public static extern BigInteger ModPow(BigInteger value, BigInteger exponent, BigInteger modulus);
}
