using System.Numerics;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

public readonly struct Int16 : IEquatable<short>, IComparable<short>
{
    public const short MinValue = -32_768;
    public const short MaxValue = 32_767;

    public bool Equals(short obj) => this == obj;
    public override bool Equals(object obj) => Vm.Equal(this, obj);
    public override int GetHashCode() => this;
    public int CompareTo(short value) => this - value;

    public override string ToString() => Digits.Format(this);
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public string ToString(string format) => NumberFormat.Text(this, format, 16);
    public static short Parse(string s) => Integers.Parse<short>(s);
    public static bool TryParse(string s, out short result) => Integers.TryParse(s, out result);

    public static short CreateChecked<T>(T value) => Integers.Checked<short>(Integers.Widened(value));
    public static short CreateSaturating<T>(T value) => Integers.Saturated<short>(Integers.Widened(value));
    public static short CreateTruncating<T>(T value) => Integers.Truncated<short>(Integers.Widened(value));

    public static short Min(short x, short y) => Math.Min(x, y);
    public static short Max(short x, short y) => Math.Max(x, y);
    public static short Clamp(short value, short min, short max) => Math.Clamp(value, min, max);
    public static (short, short) DivRem(short left, short right) => Math.DivRem(left, right);
    public static int Sign(short value) => Vm.Sign(value);
    public static short Abs(short value) => Math.Abs(value);

    public static short CopySign(short value, short sign) =>
        Integers.Checked<short>(Integers.CopySign(value, sign));

    public static bool IsNegative(short value) => value < 0;
    public static bool IsPositive(short value) => value >= 0;
    public static bool IsEvenInteger(short value) => (value & 1) == 0;
    public static bool IsOddInteger(short value) => (value & 1) != 0;
    public static bool IsPow2(short value) => Integers.IsPow2(value);

    public static short Log2(short value) => Integers.Log2<short>(value);
    public static short PopCount(short value) => Integers.PopCount<short>(value);
    public static short LeadingZeroCount(short value) => Integers.LeadingZeros<short>(value, 16);
    public static short TrailingZeroCount(short value) => Integers.TrailingZeros<short>(value);

    public static short RotateLeft(short value, int rotateAmount) =>
        Integers.RotateLeft<short>(value, rotateAmount, 16);

    public static short RotateRight(short value, int rotateAmount) =>
        Integers.RotateLeft<short>(value, -(BigInteger)rotateAmount, 16);
}
