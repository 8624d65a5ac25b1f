using Pila;

namespace System.Numerics;

public readonly partial struct BigInteger
{
    [Primitive("ADD")] public static extern BigInteger operator +(BigInteger left, BigInteger right);
    [Primitive("SUB")] public static extern BigInteger operator -(BigInteger left, BigInteger right);
    [Primitive("MUL")] public static extern BigInteger operator *(BigInteger left, BigInteger right);
    [Primitive("DIV")] public static extern BigInteger operator /(BigInteger left, BigInteger right);
    [Primitive("MOD")] public static extern BigInteger operator %(BigInteger left, BigInteger right);
    [Primitive("AND")] public static extern BigInteger operator &(BigInteger left, BigInteger right);
    [Primitive("OR")] public static extern BigInteger operator |(BigInteger left, BigInteger right);
    [Primitive("XOR")] public static extern BigInteger operator ^(BigInteger left, BigInteger right);

    [Primitive("NOP")] public static extern BigInteger operator +(BigInteger value);
    [Primitive("NEGATE")] public static extern BigInteger operator -(BigInteger value);
    [Primitive("INVERT")] public static extern BigInteger operator ~(BigInteger value);
    public static BigInteger operator ++(BigInteger value) => value + 1;
    public static BigInteger operator --(BigInteger value) => value - 1;

    // In .NET a negative count shifts the other way, and any count may shift right. The VM faults on both.
    public static BigInteger operator <<(BigInteger value, int shift) =>
        shift < 0 ? ShiftRight(value, -(BigInteger)shift) : Vm.ShiftLeft(value, shift);

    public static BigInteger operator >>(BigInteger value, int shift) =>
        shift < 0 ? Vm.ShiftLeft(value, -(BigInteger)shift) : ShiftRight(value, shift);

    private static BigInteger ShiftRight(BigInteger value, BigInteger count) =>
        Vm.ShiftRight(value, Min(count, MaxShift));

    [Primitive("NUMEQUAL")] public static extern bool operator ==(BigInteger left, BigInteger right);
    [Primitive("NUMNOTEQUAL")] public static extern bool operator !=(BigInteger left, BigInteger right);
    [Primitive("LT")] public static extern bool operator <(BigInteger left, BigInteger right);
    [Primitive("LE")] public static extern bool operator <=(BigInteger left, BigInteger right);
    [Primitive("GT")] public static extern bool operator >(BigInteger left, BigInteger right);
    [Primitive("GE")] public static extern bool operator >=(BigInteger left, BigInteger right);

    [Primitive("NUMEQUAL")] public static extern bool operator ==(BigInteger left, long right);
    [Primitive("NUMNOTEQUAL")] public static extern bool operator !=(BigInteger left, long right);
    [Primitive("LT")] public static extern bool operator <(BigInteger left, long right);
    [Primitive("LE")] public static extern bool operator <=(BigInteger left, long right);
    [Primitive("GT")] public static extern bool operator >(BigInteger left, long right);
    [Primitive("GE")] public static extern bool operator >=(BigInteger left, long right);

    [Primitive("NUMEQUAL")] public static extern bool operator ==(long left, BigInteger right);
    [Primitive("NUMNOTEQUAL")] public static extern bool operator !=(long left, BigInteger right);
    [Primitive("LT")] public static extern bool operator <(long left, BigInteger right);
    [Primitive("LE")] public static extern bool operator <=(long left, BigInteger right);
    [Primitive("GT")] public static extern bool operator >(long left, BigInteger right);
    [Primitive("GE")] public static extern bool operator >=(long left, BigInteger right);

    [Primitive("NUMEQUAL")] public static extern bool operator ==(BigInteger left, ulong right);
    [Primitive("NUMNOTEQUAL")] public static extern bool operator !=(BigInteger left, ulong right);
    [Primitive("LT")] public static extern bool operator <(BigInteger left, ulong right);
    [Primitive("LE")] public static extern bool operator <=(BigInteger left, ulong right);
    [Primitive("GT")] public static extern bool operator >(BigInteger left, ulong right);
    [Primitive("GE")] public static extern bool operator >=(BigInteger left, ulong right);

    [Primitive("NUMEQUAL")] public static extern bool operator ==(ulong left, BigInteger right);
    [Primitive("NUMNOTEQUAL")] public static extern bool operator !=(ulong left, BigInteger right);
    [Primitive("LT")] public static extern bool operator <(ulong left, BigInteger right);
    [Primitive("LE")] public static extern bool operator <=(ulong left, BigInteger right);
    [Primitive("GT")] public static extern bool operator >(ulong left, BigInteger right);
    [Primitive("GE")] public static extern bool operator >=(ulong left, BigInteger right);

    [Primitive("NOP")] public static extern implicit operator BigInteger(sbyte value);
    [Primitive("NOP")] public static extern implicit operator BigInteger(byte value);
    [Primitive("NOP")] public static extern implicit operator BigInteger(short value);
    [Primitive("NOP")] public static extern implicit operator BigInteger(ushort value);
    [Primitive("NOP")] public static extern implicit operator BigInteger(int value);
    [Primitive("NOP")] public static extern implicit operator BigInteger(uint value);
    [Primitive("NOP")] public static extern implicit operator BigInteger(long value);
    [Primitive("NOP")] public static extern implicit operator BigInteger(ulong value);
    [Primitive("NOP")] public static extern implicit operator BigInteger(char value);

    public static explicit operator sbyte(BigInteger value) => Integers.Checked<sbyte>(value);
    public static explicit operator byte(BigInteger value) => Integers.Checked<byte>(value);
    public static explicit operator short(BigInteger value) => Integers.Checked<short>(value);
    public static explicit operator ushort(BigInteger value) => Integers.Checked<ushort>(value);
    public static explicit operator int(BigInteger value) => Integers.Checked<int>(value);
    public static explicit operator uint(BigInteger value) => Integers.Checked<uint>(value);
    public static explicit operator long(BigInteger value) => Integers.Checked<long>(value);
    public static explicit operator ulong(BigInteger value) => Integers.Checked<ulong>(value);
    public static explicit operator char(BigInteger value) => (char)Integers.Checked<ushort>(value);
}
