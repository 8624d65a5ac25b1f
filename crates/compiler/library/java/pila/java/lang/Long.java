package pila.java.lang;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import java.lang.Object;
import java.lang.String;
import pila.Bits;
import pila.Digits;
import pila.Items;

/** The bare item: boxing emits nothing. */
public final class Long {
    @Instruction
    public Long(long value) {}

    @Instruction
    public static native Long valueOf(long value);

    @Instruction
    public native byte byteValue();

    @Instruction
    public native short shortValue();

    @Instruction
    public native int intValue();

    @Instruction
    public native long longValue();

    public boolean equals(Object other) {
        return Items.sameNumber(this, other);
    }

    public int hashCode() {
        return (int) Bits.signed(longValue() ^ longValue() >> 32, 32);
    }

    public String toString() {
        return toString(longValue());
    }

    public static String toString(long value) {
        return String.valueOf(value);
    }

    public int compareTo(Long other) {
        return compare(longValue(), other.longValue());
    }

    public static int compare(long x, long y) {
        return x < y ? -1 : x > y ? 1 : 0;
    }

    /** As long is unbounded, no number is too large. */
    public static long parseLong(String text) {
        return Digits.parse(text);
    }

    public static Long valueOf(String text) {
        return valueOf(parseLong(text));
    }

    @Instruction(opcode = OpCode.SIGN)
    public static native int signum(long value);

    @Instruction(opcode = OpCode.MIN)
    public static native long min(long a, long b);

    @Instruction(opcode = OpCode.MAX)
    public static native long max(long a, long b);

    @Instruction(opcode = OpCode.ADD)
    public static native long sum(long a, long b);

    public static String toString(long value, int radix) {
        return Digits.format(value, radix);
    }

    public static String toHexString(long value) {
        return toUnsignedString(value, 16);
    }

    public static String toOctalString(long value) {
        return toUnsignedString(value, 8);
    }

    public static String toBinaryString(long value) {
        return toUnsignedString(value, 2);
    }

    public static String toUnsignedString(long value) {
        return toUnsignedString(value, 10);
    }

    public static String toUnsignedString(long value, int radix) {
        return Digits.format(Bits.unsigned(value, 64), radix);
    }

    public static long parseLong(String text, int radix) {
        return Digits.parse(text, radix);
    }

    public static Long valueOf(String text, int radix) {
        return valueOf(parseLong(text, radix));
    }

    public static int compareUnsigned(long x, long y) {
        return compare(Bits.unsigned(x, 64), Bits.unsigned(y, 64));
    }

    public static int bitCount(long value) {
        return Bits.count(value, 64);
    }

    public static int numberOfLeadingZeros(long value) {
        return Bits.leadingZeros(value, 64);
    }

    public static int numberOfTrailingZeros(long value) {
        return Bits.trailingZeros(value, 64);
    }

    public static long highestOneBit(long value) {
        return Bits.highest(value, 64);
    }

    public static long lowestOneBit(long value) {
        return Bits.lowest(value, 64);
    }

    public static long rotateLeft(long value, int distance) {
        return Bits.rotateLeft(value, distance, 64);
    }

    public static long rotateRight(long value, int distance) {
        return rotateLeft(value, -distance);
    }

    public static long reverseBytes(long value) {
        return Bits.reverseBytes(value, 64);
    }
}
