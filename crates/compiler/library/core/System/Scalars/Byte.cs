using System.Numerics;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

public readonly struct Byte : IEquatable<byte>, IComparable<byte>
{
    public const byte MinValue = 0;
    public const byte MaxValue = 255;

    public bool Equals(byte obj) => this == obj;
    public override bool Equals(object obj) => Vm.Equal(this, obj);
    public override int GetHashCode() => this;
    public int CompareTo(byte value) => this - value;

    public override string ToString() => Digits.Format(this);
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public string ToString(string format) => NumberFormat.Text(this, format, 8);
    public static byte Parse(string s) => Integers.Parse<byte>(s);
    public static bool TryParse(string s, out byte result) => Integers.TryParse(s, out result);

    public static byte CreateChecked<T>(T value) => Integers.Checked<byte>(Integers.Widened(value));
    public static byte CreateSaturating<T>(T value) => Integers.Saturated<byte>(Integers.Widened(value));
    public static byte CreateTruncating<T>(T value) => Integers.Truncated<byte>(Integers.Widened(value));

    public static byte Min(byte x, byte y) => Math.Min(x, y);
    public static byte Max(byte x, byte y) => Math.Max(x, y);
    public static byte Clamp(byte value, byte min, byte max) => Math.Clamp(value, min, max);
    public static (byte, byte) DivRem(byte left, byte right) => Math.DivRem(left, right);
    public static int Sign(byte value) => Vm.Sign(value);

    public static bool IsEvenInteger(byte value) => (value & 1) == 0;
    public static bool IsOddInteger(byte value) => (value & 1) != 0;
    public static bool IsPow2(byte value) => Integers.IsPow2(value);

    public static byte Log2(byte value) => Integers.Log2<byte>(value);
    public static byte PopCount(byte value) => Integers.PopCount<byte>(value);
    public static byte LeadingZeroCount(byte value) => Integers.LeadingZeros<byte>(value, 8);
    public static byte TrailingZeroCount(byte value) => Integers.TrailingZeros<byte>(value);

    public static byte RotateLeft(byte value, int rotateAmount) =>
        Integers.RotateLeft<byte>(value, rotateAmount, 8);

    public static byte RotateRight(byte value, int rotateAmount) =>
        Integers.RotateLeft<byte>(value, -(BigInteger)rotateAmount, 8);
}
