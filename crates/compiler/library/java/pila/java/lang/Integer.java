package pila.java.lang;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import java.lang.Object;
import java.lang.String;
import pila.Bits;
import pila.Digits;
import pila.Items;

/** The bare item: boxing emits nothing. */
public final class Integer {
    @Instruction
    public Integer(int value) {}

    @Instruction
    public static native Integer valueOf(int value);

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
        return intValue();
    }

    public String toString() {
        return toString(intValue());
    }

    public static String toString(int value) {
        return String.valueOf(value);
    }

    public int compareTo(Integer other) {
        return compare(intValue(), other.intValue());
    }

    public static int compare(int x, int y) {
        return x < y ? -1 : x > y ? 1 : 0;
    }

    /** As int is unbounded, no number is too large. */
    public static int parseInt(String text) {
        return Digits.parse(text);
    }

    public static Integer valueOf(String text) {
        return valueOf(parseInt(text));
    }

    @Instruction(opcode = OpCode.SIGN)
    public static native int signum(int value);

    @Instruction(opcode = OpCode.MIN)
    public static native int min(int a, int b);

    @Instruction(opcode = OpCode.MAX)
    public static native int max(int a, int b);

    @Instruction(opcode = OpCode.ADD)
    public static native int sum(int a, int b);

    public static String toString(int value, int radix) {
        return Digits.format(value, radix);
    }

    public static String toHexString(int value) {
        return toUnsignedString(value, 16);
    }

    public static String toOctalString(int value) {
        return toUnsignedString(value, 8);
    }

    public static String toBinaryString(int value) {
        return toUnsignedString(value, 2);
    }

    public static String toUnsignedString(int value) {
        return toUnsignedString(value, 10);
    }

    public static String toUnsignedString(int value, int radix) {
        return Digits.format(Bits.unsigned(value, 32), radix);
    }

    public static int parseInt(String text, int radix) {
        return Digits.parse(text, radix);
    }

    public static Integer valueOf(String text, int radix) {
        return valueOf(parseInt(text, radix));
    }

    public static int compareUnsigned(int x, int y) {
        return compare((int) Bits.unsigned(x, 32), (int) Bits.unsigned(y, 32));
    }

    public static int bitCount(int value) {
        return Bits.count(value, 32);
    }

    public static int numberOfLeadingZeros(int value) {
        return Bits.leadingZeros(value, 32);
    }

    public static int numberOfTrailingZeros(int value) {
        return Bits.trailingZeros(value, 32);
    }

    public static int highestOneBit(int value) {
        return (int) Bits.highest(value, 32);
    }

    public static int lowestOneBit(int value) {
        return (int) Bits.lowest(value, 32);
    }

    public static int rotateLeft(int value, int distance) {
        return (int) Bits.rotateLeft(value, distance, 32);
    }

    public static int rotateRight(int value, int distance) {
        return rotateLeft(value, -distance);
    }

    public static int reverseBytes(int value) {
        return (int) Bits.reverseBytes(value, 32);
    }

    public static long toUnsignedLong(int value) {
        return Bits.unsigned(value, 32);
    }
}
