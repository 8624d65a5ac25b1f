using System.Numerics;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

public readonly struct UInt32 : IEquatable<uint>, IComparable<uint>
{
    public const uint MinValue = 0;
    public const uint MaxValue = 4_294_967_295;

    public bool Equals(uint obj) => this == obj;
    public override bool Equals(object obj) => Vm.Equal(this, obj);
    public override int GetHashCode() => (int)this;
    public int CompareTo(uint value) => Integers.Compare(this, value);

    public override string ToString() => Digits.Format(this);
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public string ToString(string format) => NumberFormat.Text(this, format, 32);
    public static uint Parse(string s) => Integers.Parse<uint>(s);
    public static bool TryParse(string s, out uint result) => Integers.TryParse(s, out result);

    public static uint CreateChecked<T>(T value) => Integers.Checked<uint>(Integers.Widened(value));
    public static uint CreateSaturating<T>(T value) => Integers.Saturated<uint>(Integers.Widened(value));
    public static uint CreateTruncating<T>(T value) => Integers.Truncated<uint>(Integers.Widened(value));

    public static uint Min(uint x, uint y) => Math.Min(x, y);
    public static uint Max(uint x, uint y) => Math.Max(x, y);
    public static uint Clamp(uint value, uint min, uint max) => Math.Clamp(value, min, max);
    public static (uint, uint) DivRem(uint left, uint right) => Math.DivRem(left, right);
    public static int Sign(uint value) => Vm.Sign(value);

    public static bool IsEvenInteger(uint value) => (value & 1) == 0;
    public static bool IsOddInteger(uint value) => (value & 1) != 0;
    public static bool IsPow2(uint value) => Integers.IsPow2(value);

    public static uint Log2(uint value) => Integers.Log2<uint>(value);
    public static uint PopCount(uint value) => Integers.PopCount<uint>(value);
    public static uint LeadingZeroCount(uint value) => Integers.LeadingZeros<uint>(value, 32);
    public static uint TrailingZeroCount(uint value) => Integers.TrailingZeros<uint>(value);

    public static uint RotateLeft(uint value, int rotateAmount) =>
        Integers.RotateLeft<uint>(value, rotateAmount, 32);

    public static uint RotateRight(uint value, int rotateAmount) =>
        Integers.RotateLeft<uint>(value, -(BigInteger)rotateAmount, 32);
}
