using System;
using System.Numerics;

namespace Pila;

/// <summary>Checks of arguments. The messages are short because a contract pays for every byte.</summary>
internal static class Require
{
    /// <summary>Checks nothing on Legacy, where null cannot be told from the empty string.</summary>
    public static void NotNull(object argument)
    {
        if (!Known.IsLegacy() && argument is null) ThrowNull();
    }

    public static void NotNegative(BigInteger value)
    {
        if (value < 0) ThrowOutOfRange();
    }

    /// <summary>That a stretch lies within a sequence of the given size.</summary>
    public static void Stretch(BigInteger size, BigInteger start, BigInteger count)
    {
        if (start < 0 || count < 0 || start + count > size) ThrowOutOfRange();
    }

    public static void Argument(bool isValid)
    {
        if (!isValid) ThrowInvalid();
    }

    public static void ThrowOutOfRange() =>
        throw new ArgumentOutOfRangeException("out of range", (Exception)null);

    public static void ThrowMalformed() => throw new FormatException("malformed text");

    private static void ThrowNull() => throw new ArgumentNullException("null argument", (Exception)null);

    private static void ThrowInvalid() => throw new ArgumentException("invalid argument");
}
