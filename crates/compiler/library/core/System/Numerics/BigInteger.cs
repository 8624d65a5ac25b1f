using System.Runtime.CompilerServices;
using Pila;

namespace System.Numerics;

/// <summary>The VM's Integer. A result over 256 bits, or a division by zero, faults.</summary>
public readonly partial struct BigInteger : IEquatable<BigInteger>, IComparable<BigInteger>
{
    /// <summary>The largest shift count and exponent that the VM takes.</summary>
    private const int MaxShift = 256;

    [Primitive("NOP")] public extern BigInteger(int value);
    [Primitive("NOP")] public extern BigInteger(uint value);
    [Primitive("NOP")] public extern BigInteger(long value);
    [Primitive("NOP")] public extern BigInteger(ulong value);

    public static BigInteger New(byte[] value)
    {
        Require.NotNull(value);
        return Vm.ToInteger(value);
    }

    public static BigInteger New(ReadOnlySpan<byte> value, bool isUnsigned, bool isBigEndian)
    {
        byte[] bytes = value.ToArray();
        if (isBigEndian) Array.Reverse(bytes);
        bool looksNegative = bytes.Length != 0 && bytes[bytes.Length - 1] >= 0x80;
        return Vm.ToInteger(isUnsigned && looksNegative ? Vm.Cat(bytes, "\0") : bytes);
    }

    public static BigInteger Zero => 0;
    public static BigInteger One => 1;
    public static BigInteger MinusOne => -1;

    public bool IsZero => this == 0;
    public bool IsOne => this == 1;
    public bool IsEven => (this & 1) == 0;
    public bool IsPowerOfTwo => Integers.IsPow2(this);
    public int Sign => Vm.Sign(this);

    public bool Equals(BigInteger other) => this == other;
    public bool Equals(long other) => this == other;
    public bool Equals(ulong other) => this == other;
    public override bool Equals(object obj) => Vm.Equal(this, obj);
    public override int GetHashCode() => Integers.Truncated<int>(this);
    public int CompareTo(BigInteger other) => Integers.Compare(this, other);
    public int CompareTo(long other) => Integers.Compare(this, other);
    public int CompareTo(ulong other) => Integers.Compare(this, other);
    public static int Compare(BigInteger left, BigInteger right) => Integers.Compare(left, right);

    public override string ToString() => Digits.Format(this);
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public string ToString(string format) => NumberFormat.Text(this, format, 0);

    public static BigInteger Parse(string value)
    {
        Digits.RequireNumber(value);
        return Digits.Read(value, isBounded: false);
    }

    public static bool TryParse(string value, out BigInteger result)
    {
        bool isNumber = Digits.IsNumber(value);
        result = isNumber ? Digits.Read(value, isBounded: false) : 0;
        return isNumber;
    }

    /// <summary>As with nccs and unlike on .NET, zero has no bytes. Storage keys depend on that.</summary>
    public byte[] ToByteArray() => Vm.ToBuffer(this);

    /// <summary>nccs lacks this overload, so here zero has .NET's one byte.</summary>
    public byte[] ToByteArray(bool isUnsigned, bool isBigEndian)
    {
        if (isUnsigned && this < 0) Pila.Runtime.Overflow();
        byte[] bytes = Vm.ToBuffer(IsZero ? "\0" : (object)this);
        int last = bytes.Length - 1;
        if (isUnsigned && last > 0 && bytes[last] == 0) bytes = Vm.Left(bytes, last);
        if (isBigEndian) Array.Reverse(bytes);
        return bytes;
    }

    public long GetBitLength() => Vm.AsInt(Integers.BitLength(this < 0 ? ~this : this));

    [Primitive("ADD")] public static extern BigInteger Add(BigInteger left, BigInteger right);
    [Primitive("SUB")] public static extern BigInteger Subtract(BigInteger left, BigInteger right);
    [Primitive("MUL")] public static extern BigInteger Multiply(BigInteger left, BigInteger right);
    [Primitive("DIV")] public static extern BigInteger Divide(BigInteger dividend, BigInteger divisor);
    [Primitive("MOD")] public static extern BigInteger Remainder(BigInteger dividend, BigInteger divisor);
    [Primitive("NEGATE")] public static extern BigInteger Negate(BigInteger value);
    [Primitive("ABS")] public static extern BigInteger Abs(BigInteger value);
    [Primitive("MIN")] public static extern BigInteger Min(BigInteger left, BigInteger right);
    [Primitive("MAX")] public static extern BigInteger Max(BigInteger left, BigInteger right);

    public static BigInteger Clamp(BigInteger value, BigInteger min, BigInteger max) =>
        Integers.Clamp<BigInteger>(value, min, max);

    public static BigInteger CopySign(BigInteger value, BigInteger sign) => Integers.CopySign(value, sign);

    public static (BigInteger, BigInteger) DivRem(BigInteger left, BigInteger right) =>
        (left / right, left % right);

    public static BigInteger DivRem(BigInteger dividend, BigInteger divisor, out BigInteger remainder)
    {
        remainder = dividend % divisor;
        return dividend / divisor;
    }

    public static BigInteger GreatestCommonDivisor(BigInteger left, BigInteger right)
    {
        while (right != 0)
        {
            BigInteger rest = left % right;
            left = right;
            right = rest;
        }
        return Abs(left);
    }

    public static BigInteger Pow(BigInteger value, int exponent)
    {
        Require.NotNegative(exponent);
        if (Known.IsLegacy()) return PowBySquaring(value, exponent);
        // Only 0, 1 and -1 have such powers within 256 bits, and for them only the parity matters.
        if (exponent > MaxShift && Abs(value) <= 1) exponent = 2 + (exponent & 1);
        return Vm.Pow(value, exponent);
    }

    private static BigInteger PowBySquaring(BigInteger value, BigInteger exponent)
    {
        BigInteger power = 1;
        while (true)
        {
            if (!exponent.IsEven) power *= value;
            exponent >>= 1;
            // One square too many could pass 256 bits.
            if (exponent == 0) return power;
            value *= value;
        }
    }

    public static BigInteger ModPow(BigInteger value, BigInteger exponent, BigInteger modulus)
    {
        // As with nccs, the exponent -1 asks for the inverse. Legacy's machine has none.
        Require.NotNegative(Known.IsLegacy() ? exponent : exponent + 1);
        if (!Known.IsLegacy()) return Vm.ModPow(value, exponent, modulus);
        BigInteger power = 1 % modulus;
        for (value %= modulus; exponent != 0; exponent >>= 1)
        {
            if (!exponent.IsEven) power = power * value % modulus;
            value = value * value % modulus;
        }
        return power;
    }

    public static bool IsEvenInteger(BigInteger value) => value.IsEven;
    public static bool IsOddInteger(BigInteger value) => !value.IsEven;
    public static bool IsNegative(BigInteger value) => value < 0;
    public static bool IsPositive(BigInteger value) => value >= 0;
    public static bool IsPow2(BigInteger value) => Integers.IsPow2(value);
    public static BigInteger Log2(BigInteger value) => Integers.Log2<BigInteger>(value);

    /// <summary>.NET counts a negative value's ones over as many 32-bit words as its magnitude has.</summary>
    public static BigInteger PopCount(BigInteger value)
    {
        if (value >= 0) return Integers.CountOnes(value);
        return (Integers.BitLength(-value) + 31) / 32 * 32 - Integers.CountOnes(~value);
    }

    public static BigInteger CreateChecked<TOther>(TOther value) => Integers.Widened(value);
    public static BigInteger CreateSaturating<TOther>(TOther value) => Integers.Widened(value);
    public static BigInteger CreateTruncating<TOther>(TOther value) => Integers.Widened(value);
}
