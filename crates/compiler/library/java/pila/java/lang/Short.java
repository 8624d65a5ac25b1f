package pila.java.lang;

import io.neow3j.devpack.annotations.Instruction;
import java.lang.Object;
import java.lang.String;
import pila.Digits;
import pila.Items;

/** The bare item: boxing emits nothing. */
public final class Short {
    @Instruction
    public Short(short value) {}

    @Instruction
    public static native Short valueOf(short value);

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
        return shortValue();
    }

    public String toString() {
        return toString(shortValue());
    }

    public static String toString(short value) {
        return String.valueOf(value);
    }

    public int compareTo(Short other) {
        return compare(shortValue(), other.shortValue());
    }

    public static int compare(short x, short y) {
        return x - y;
    }

    public static short parseShort(String text) {
        return (short) Digits.parseWithin(text, -32768, 32767);
    }

    public static Short valueOf(String text) {
        return valueOf(parseShort(text));
    }

    public static int toUnsignedInt(short value) {
        return value & 0xffff;
    }

    public static long toUnsignedLong(short value) {
        return value & 0xffff;
    }
}
