using System.Numerics;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

public readonly struct Int32 : IEquatable<int>, IComparable<int>
{
    public const int MinValue = -2_147_483_648;
    public const int MaxValue = 2_147_483_647;

    public bool Equals(int obj) => this == obj;
    public override bool Equals(object obj) => Vm.Equal(this, obj);
    public override int GetHashCode() => this;
    public int CompareTo(int value) => Integers.Compare(this, value);

    public override string ToString() => Digits.Format(this);
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public string ToString(string format) => NumberFormat.Text(this, format, 32);
    public static int Parse(string s) => Integers.Parse<int>(s);
    public static bool TryParse(string s, out int result) => Integers.TryParse(s, out result);

    public static int CreateChecked<T>(T value) => Integers.Checked<int>(Integers.Widened(value));
    public static int CreateSaturating<T>(T value) => Integers.Saturated<int>(Integers.Widened(value));
    public static int CreateTruncating<T>(T value) => Integers.Truncated<int>(Integers.Widened(value));

    public static int Min(int x, int y) => Math.Min(x, y);
    public static int Max(int x, int y) => Math.Max(x, y);
    public static int Clamp(int value, int min, int max) => Math.Clamp(value, min, max);
    public static (int, int) DivRem(int left, int right) => Math.DivRem(left, right);
    public static int Sign(int value) => Vm.Sign(value);
    public static int Abs(int value) => Math.Abs(value);
    public static int CopySign(int value, int sign) => Integers.Checked<int>(Integers.CopySign(value, sign));

    public static bool IsNegative(int value) => value < 0;
    public static bool IsPositive(int value) => value >= 0;
    public static bool IsEvenInteger(int value) => (value & 1) == 0;
    public static bool IsOddInteger(int value) => (value & 1) != 0;
    public static bool IsPow2(int value) => Integers.IsPow2(value);

    public static int Log2(int value) => Integers.Log2<int>(value);
    public static int PopCount(int value) => Integers.PopCount<int>(value);
    public static int LeadingZeroCount(int value) => Integers.LeadingZeros<int>(value, 32);
    public static int TrailingZeroCount(int value) => Integers.TrailingZeros<int>(value);

    public static int RotateLeft(int value, int rotateAmount) =>
        Integers.RotateLeft<int>(value, rotateAmount, 32);

    public static int RotateRight(int value, int rotateAmount) =>
        Integers.RotateLeft<int>(value, -(BigInteger)rotateAmount, 32);
}
