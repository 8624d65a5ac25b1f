using System.Numerics;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

public readonly struct UInt16 : IEquatable<ushort>, IComparable<ushort>
{
    public const ushort MinValue = 0;
    public const ushort MaxValue = 65_535;

    public bool Equals(ushort obj) => this == obj;
    public override bool Equals(object obj) => Vm.Equal(this, obj);
    public override int GetHashCode() => this;
    public int CompareTo(ushort value) => this - value;

    public override string ToString() => Digits.Format(this);
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public string ToString(string format) => NumberFormat.Text(this, format, 16);
    public static ushort Parse(string s) => Integers.Parse<ushort>(s);
    public static bool TryParse(string s, out ushort result) => Integers.TryParse(s, out result);

    public static ushort CreateChecked<T>(T value) => Integers.Checked<ushort>(Integers.Widened(value));
    public static ushort CreateSaturating<T>(T value) => Integers.Saturated<ushort>(Integers.Widened(value));
    public static ushort CreateTruncating<T>(T value) => Integers.Truncated<ushort>(Integers.Widened(value));

    public static ushort Min(ushort x, ushort y) => Math.Min(x, y);
    public static ushort Max(ushort x, ushort y) => Math.Max(x, y);
    public static ushort Clamp(ushort value, ushort min, ushort max) => Math.Clamp(value, min, max);
    public static (ushort, ushort) DivRem(ushort left, ushort right) => Math.DivRem(left, right);
    public static int Sign(ushort value) => Vm.Sign(value);

    public static bool IsEvenInteger(ushort value) => (value & 1) == 0;
    public static bool IsOddInteger(ushort value) => (value & 1) != 0;
    public static bool IsPow2(ushort value) => Integers.IsPow2(value);

    public static ushort Log2(ushort value) => Integers.Log2<ushort>(value);
    public static ushort PopCount(ushort value) => Integers.PopCount<ushort>(value);
    public static ushort LeadingZeroCount(ushort value) => Integers.LeadingZeros<ushort>(value, 16);
    public static ushort TrailingZeroCount(ushort value) => Integers.TrailingZeros<ushort>(value);

    public static ushort RotateLeft(ushort value, int rotateAmount) =>
        Integers.RotateLeft<ushort>(value, rotateAmount, 16);

    public static ushort RotateRight(ushort value, int rotateAmount) =>
        Integers.RotateLeft<ushort>(value, -(BigInteger)rotateAmount, 16);
}
