using System.Numerics;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

public readonly struct UInt64 : IEquatable<ulong>, IComparable<ulong>
{
    public const ulong MinValue = 0;
    public const ulong MaxValue = 18_446_744_073_709_551_615;

    public bool Equals(ulong obj) => this == obj;
    public override bool Equals(object obj) => Vm.Equal(this, obj);
    public override int GetHashCode() => (int)this ^ (int)(this >> 32);
    public int CompareTo(ulong value) => Integers.Compare(this, value);

    public override string ToString() => Digits.Format(this);
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public string ToString(string format) => NumberFormat.Text(this, format, 64);
    public static ulong Parse(string s) => Integers.Parse<ulong>(s);
    public static bool TryParse(string s, out ulong result) => Integers.TryParse(s, out result);

    public static ulong CreateChecked<T>(T value) => Integers.Checked<ulong>(Integers.Widened(value));
    public static ulong CreateSaturating<T>(T value) => Integers.Saturated<ulong>(Integers.Widened(value));
    public static ulong CreateTruncating<T>(T value) => Integers.Truncated<ulong>(Integers.Widened(value));

    public static ulong Min(ulong x, ulong y) => Math.Min(x, y);
    public static ulong Max(ulong x, ulong y) => Math.Max(x, y);
    public static ulong Clamp(ulong value, ulong min, ulong max) => Math.Clamp(value, min, max);
    public static (ulong, ulong) DivRem(ulong left, ulong right) => Math.DivRem(left, right);
    public static int Sign(ulong value) => Vm.Sign(value);

    public static bool IsEvenInteger(ulong value) => (value & 1) == 0;
    public static bool IsOddInteger(ulong value) => (value & 1) != 0;
    public static bool IsPow2(ulong value) => Integers.IsPow2(value);

    public static ulong Log2(ulong value) => Integers.Log2<ulong>(value);
    public static ulong PopCount(ulong value) => Integers.PopCount<ulong>(value);
    public static ulong LeadingZeroCount(ulong value) => Integers.LeadingZeros<ulong>(value, 64);
    public static ulong TrailingZeroCount(ulong value) => Integers.TrailingZeros<ulong>(value);

    public static ulong RotateLeft(ulong value, int rotateAmount) =>
        Integers.RotateLeft<ulong>(value, rotateAmount, 64);

    public static ulong RotateRight(ulong value, int rotateAmount) =>
        Integers.RotateLeft<ulong>(value, -(BigInteger)rotateAmount, 64);
}
