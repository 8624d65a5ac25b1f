using System.Numerics;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

public readonly struct SByte : IEquatable<sbyte>, IComparable<sbyte>
{
    public const sbyte MinValue = -128;
    public const sbyte MaxValue = 127;

    public bool Equals(sbyte obj) => this == obj;
    public override bool Equals(object obj) => Vm.Equal(this, obj);
    public override int GetHashCode() => this;
    public int CompareTo(sbyte value) => this - value;

    public override string ToString() => Digits.Format(this);
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public string ToString(string format) => NumberFormat.Text(this, format, 8);
    public static sbyte Parse(string s) => Integers.Parse<sbyte>(s);
    public static bool TryParse(string s, out sbyte result) => Integers.TryParse(s, out result);

    public static sbyte CreateChecked<T>(T value) => Integers.Checked<sbyte>(Integers.Widened(value));
    public static sbyte CreateSaturating<T>(T value) => Integers.Saturated<sbyte>(Integers.Widened(value));
    public static sbyte CreateTruncating<T>(T value) => Integers.Truncated<sbyte>(Integers.Widened(value));

    public static sbyte Min(sbyte x, sbyte y) => Math.Min(x, y);
    public static sbyte Max(sbyte x, sbyte y) => Math.Max(x, y);
    public static sbyte Clamp(sbyte value, sbyte min, sbyte max) => Math.Clamp(value, min, max);
    public static (sbyte, sbyte) DivRem(sbyte left, sbyte right) => Math.DivRem(left, right);
    public static int Sign(sbyte value) => Vm.Sign(value);
    public static sbyte Abs(sbyte value) => Math.Abs(value);

    public static sbyte CopySign(sbyte value, sbyte sign) =>
        Integers.Checked<sbyte>(Integers.CopySign(value, sign));

    public static bool IsNegative(sbyte value) => value < 0;
    public static bool IsPositive(sbyte value) => value >= 0;
    public static bool IsEvenInteger(sbyte value) => (value & 1) == 0;
    public static bool IsOddInteger(sbyte value) => (value & 1) != 0;
    public static bool IsPow2(sbyte value) => Integers.IsPow2(value);

    public static sbyte Log2(sbyte value) => Integers.Log2<sbyte>(value);
    public static sbyte PopCount(sbyte value) => Integers.PopCount<sbyte>(value);
    public static sbyte LeadingZeroCount(sbyte value) => Integers.LeadingZeros<sbyte>(value, 8);
    public static sbyte TrailingZeroCount(sbyte value) => Integers.TrailingZeros<sbyte>(value);

    public static sbyte RotateLeft(sbyte value, int rotateAmount) =>
        Integers.RotateLeft<sbyte>(value, rotateAmount, 8);

    public static sbyte RotateRight(sbyte value, int rotateAmount) =>
        Integers.RotateLeft<sbyte>(value, -(BigInteger)rotateAmount, 8);
}
