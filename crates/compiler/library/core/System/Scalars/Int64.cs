using System.Numerics;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

public readonly struct Int64 : IEquatable<long>, IComparable<long>
{
    public const long MinValue = -9_223_372_036_854_775_808;
    public const long MaxValue = 9_223_372_036_854_775_807;

    public bool Equals(long obj) => this == obj;
    public override bool Equals(object obj) => Vm.Equal(this, obj);
    public override int GetHashCode() => (int)this ^ (int)(this >> 32);
    public int CompareTo(long value) => Integers.Compare(this, value);

    public override string ToString() => Digits.Format(this);
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public string ToString(string format) => NumberFormat.Text(this, format, 64);
    public static long Parse(string s) => Integers.Parse<long>(s);
    public static bool TryParse(string s, out long result) => Integers.TryParse(s, out result);

    public static long CreateChecked<T>(T value) => Integers.Checked<long>(Integers.Widened(value));
    public static long CreateSaturating<T>(T value) => Integers.Saturated<long>(Integers.Widened(value));
    public static long CreateTruncating<T>(T value) => Integers.Truncated<long>(Integers.Widened(value));

    public static long Min(long x, long y) => Math.Min(x, y);
    public static long Max(long x, long y) => Math.Max(x, y);
    public static long Clamp(long value, long min, long max) => Math.Clamp(value, min, max);
    public static (long, long) DivRem(long left, long right) => Math.DivRem(left, right);
    public static int Sign(long value) => Vm.Sign(value);
    public static long Abs(long value) => Math.Abs(value);

    public static long CopySign(long value, long sign) =>
        Integers.Checked<long>(Integers.CopySign(value, sign));

    public static bool IsNegative(long value) => value < 0;
    public static bool IsPositive(long value) => value >= 0;
    public static bool IsEvenInteger(long value) => (value & 1) == 0;
    public static bool IsOddInteger(long value) => (value & 1) != 0;
    public static bool IsPow2(long value) => Integers.IsPow2(value);

    public static long Log2(long value) => Integers.Log2<long>(value);
    public static long PopCount(long value) => Integers.PopCount<long>(value);
    public static long LeadingZeroCount(long value) => Integers.LeadingZeros<long>(value, 64);
    public static long TrailingZeroCount(long value) => Integers.TrailingZeros<long>(value);

    public static long RotateLeft(long value, int rotateAmount) =>
        Integers.RotateLeft<long>(value, rotateAmount, 64);

    public static long RotateRight(long value, int rotateAmount) =>
        Integers.RotateLeft<long>(value, -(BigInteger)rotateAmount, 64);
}
