package pila.java.lang;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.script.OpCode;
import java.lang.Object;
import java.lang.String;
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
        return Items.wrapToInt(longValue() ^ longValue() >> 32);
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
}
