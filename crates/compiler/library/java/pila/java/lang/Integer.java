package pila.java.lang;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.script.OpCode;
import java.lang.Object;
import java.lang.String;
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
}
