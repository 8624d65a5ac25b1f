package pila.java.lang;

import io.neow3j.devpack.annotations.Instruction;
import java.lang.Object;
import java.lang.String;
import pila.Digits;
import pila.Items;

/** The bare item: boxing emits nothing. */
public final class Byte {
    @Instruction
    public Byte(byte value) {}

    @Instruction
    public static native Byte valueOf(byte value);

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
        return byteValue();
    }

    public String toString() {
        return toString(byteValue());
    }

    public static String toString(byte value) {
        return String.valueOf(value);
    }

    public int compareTo(Byte other) {
        return compare(byteValue(), other.byteValue());
    }

    public static int compare(byte x, byte y) {
        return x - y;
    }

    public static byte parseByte(String text) {
        return (byte) Digits.parseWithin(text, -128, 127);
    }

    public static Byte valueOf(String text) {
        return valueOf(parseByte(text));
    }

    public static int toUnsignedInt(byte value) {
        return value & 0xFF;
    }

    public static long toUnsignedLong(byte value) {
        return value & 0xff;
    }
}
