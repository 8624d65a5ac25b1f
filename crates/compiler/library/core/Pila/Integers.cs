using System.Numerics;

namespace Pila;

/// <summary>What the integer types share, worked out on unbounded values.</summary>
internal static class Integers
{
    public static bool Fits<T>(BigInteger value) =>
        value >= Known.MinValue<T>() && value <= Known.MaxValue<T>();

    public static T Checked<T>(BigInteger value)
    {
        if (value < Known.MinValue<T>() || value > Known.MaxValue<T>()) Runtime.Overflow();
        return Vm.As<BigInteger, T>(value);
    }

    public static T Saturated<T>(BigInteger value) =>
        Vm.As<BigInteger, T>(BigInteger.Max(Known.MinValue<T>(), BigInteger.Min(value, Known.MaxValue<T>())));

    public static T Truncated<T>(BigInteger value)
    {
        BigInteger bits = Bits<T>(value);
        return Vm.As<BigInteger, T>(bits > Known.MaxValue<T>() ? bits - AllOnes<T>() - 1 : bits);
    }

    /// <summary>The value's two's complement in T's width, read as unsigned.</summary>
    public static BigInteger Bits<T>(BigInteger value) => value & AllOnes<T>();

    private static BigInteger AllOnes<T>() => Known.MaxValue<T>() - Known.MinValue<T>();

    /// <summary>The value of any integer type, or of a char.</summary>
    public static BigInteger Widened<T>(T value) => Vm.As<T, BigInteger>(value);

    public static int Compare(BigInteger left, BigInteger right) => left < right ? -1 : left > right ? 1 : 0;

    public static T Clamp<T>(BigInteger value, BigInteger min, BigInteger max)
    {
        Require.Argument(min <= max);
        return Vm.As<BigInteger, T>(BigInteger.Max(min, BigInteger.Min(value, max)));
    }

    public static BigInteger CopySign(BigInteger value, BigInteger sign) =>
        (value < 0) == (sign < 0) ? value : -value;

    public static bool IsPow2(BigInteger value) => value > 0 && (value & (value - 1)) == 0;

    /// <summary>For a value that is not negative.</summary>
    public static BigInteger BitLength(BigInteger value)
    {
        BigInteger length = 0;
        for (; value != 0; value >>= 1) length++;
        return length;
    }

    /// <summary>For a value that is not negative.</summary>
    public static BigInteger CountOnes(BigInteger value)
    {
        BigInteger count = 0;
        for (; value != 0; value &= value - 1) count++;
        return count;
    }

    public static T Log2<T>(BigInteger value)
    {
        Require.NotNegative(value);
        return Vm.As<BigInteger, T>(BitLength(value >> 1));
    }

    public static T PopCount<T>(BigInteger value) => Vm.As<BigInteger, T>(CountOnes(Bits<T>(value)));

    public static T LeadingZeros<T>(BigInteger value, int width) =>
        Vm.As<BigInteger, T>(width - BitLength(Bits<T>(value)));

    public static T TrailingZeros<T>(BigInteger value) => PopCount<T>(~value & (value - 1));

    /// <summary>A negative count rotates to the right.</summary>
    public static T RotateLeft<T>(BigInteger value, BigInteger count, int width)
    {
        BigInteger shifted = Vm.ShiftLeft(Bits<T>(value), count & (width - 1));
        return Truncated<T>(shifted | Vm.ShiftRight(shifted, width));
    }

    public static T Parse<T>(string text)
    {
        Digits.RequireNumber(text);
        return Checked<T>(Digits.Read(text, isBounded: true));
    }

    public static bool TryParse<T>(string text, out T result)
    {
        result = default;
        if (!Digits.IsNumber(text)) return false;
        BigInteger value = Digits.Read(text, isBounded: true);
        if (!Fits<T>(value)) return false;
        result = Vm.As<BigInteger, T>(value);
        return true;
    }
}
