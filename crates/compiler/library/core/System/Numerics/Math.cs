using System.Numerics;
using Pila;

namespace System;

/// <summary>The members for integers; NeoVM has no floating point.</summary>
public static class Math
{
    [Primitive("MIN")] public static extern sbyte Min(sbyte val1, sbyte val2);
    [Primitive("MIN")] public static extern byte Min(byte val1, byte val2);
    [Primitive("MIN")] public static extern short Min(short val1, short val2);
    [Primitive("MIN")] public static extern ushort Min(ushort val1, ushort val2);
    [Primitive("MIN")] public static extern int Min(int val1, int val2);
    [Primitive("MIN")] public static extern uint Min(uint val1, uint val2);
    [Primitive("MIN")] public static extern long Min(long val1, long val2);
    [Primitive("MIN")] public static extern ulong Min(ulong val1, ulong val2);

    [Primitive("MAX")] public static extern sbyte Max(sbyte val1, sbyte val2);
    [Primitive("MAX")] public static extern byte Max(byte val1, byte val2);
    [Primitive("MAX")] public static extern short Max(short val1, short val2);
    [Primitive("MAX")] public static extern ushort Max(ushort val1, ushort val2);
    [Primitive("MAX")] public static extern int Max(int val1, int val2);
    [Primitive("MAX")] public static extern uint Max(uint val1, uint val2);
    [Primitive("MAX")] public static extern long Max(long val1, long val2);
    [Primitive("MAX")] public static extern ulong Max(ulong val1, ulong val2);

    [Primitive("SIGN")] public static extern int Sign(sbyte value);
    [Primitive("SIGN")] public static extern int Sign(short value);
    [Primitive("SIGN")] public static extern int Sign(int value);
    [Primitive("SIGN")] public static extern int Sign(long value);

    public static sbyte Abs(sbyte value) => Integers.Checked<sbyte>(BigInteger.Abs(value));
    public static short Abs(short value) => Integers.Checked<short>(BigInteger.Abs(value));
    public static int Abs(int value) => Integers.Checked<int>(BigInteger.Abs(value));
    public static long Abs(long value) => Integers.Checked<long>(BigInteger.Abs(value));

    public static sbyte Clamp(sbyte value, sbyte min, sbyte max) => Integers.Clamp<sbyte>(value, min, max);
    public static byte Clamp(byte value, byte min, byte max) => Integers.Clamp<byte>(value, min, max);
    public static short Clamp(short value, short min, short max) => Integers.Clamp<short>(value, min, max);

    public static ushort Clamp(ushort value, ushort min, ushort max) =>
        Integers.Clamp<ushort>(value, min, max);

    public static int Clamp(int value, int min, int max) => Integers.Clamp<int>(value, min, max);
    public static uint Clamp(uint value, uint min, uint max) => Integers.Clamp<uint>(value, min, max);
    public static long Clamp(long value, long min, long max) => Integers.Clamp<long>(value, min, max);
    public static ulong Clamp(ulong value, ulong min, ulong max) => Integers.Clamp<ulong>(value, min, max);

    [Primitive("MUL")] public static extern long BigMul(int a, int b);
    [Primitive("MUL")] public static extern ulong BigMul(uint a, uint b);

    public static (sbyte, sbyte) DivRem(sbyte left, sbyte right) =>
        ((sbyte)(left / right), (sbyte)(left % right));

    public static (byte, byte) DivRem(byte left, byte right) => ((byte)(left / right), (byte)(left % right));

    public static (short, short) DivRem(short left, short right) =>
        ((short)(left / right), (short)(left % right));

    public static (ushort, ushort) DivRem(ushort left, ushort right) =>
        ((ushort)(left / right), (ushort)(left % right));

    public static (int, int) DivRem(int left, int right) => (left / right, left % right);
    public static (uint, uint) DivRem(uint left, uint right) => (left / right, left % right);
    public static (long, long) DivRem(long left, long right) => (left / right, left % right);
    public static (ulong, ulong) DivRem(ulong left, ulong right) => (left / right, left % right);

    public static int DivRem(int a, int b, out int result)
    {
        result = a % b;
        return a / b;
    }

    public static long DivRem(long a, long b, out long result)
    {
        result = a % b;
        return a / b;
    }
}
