package pila.java.lang;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;

/** The members for integers; NeoVM has no floating point. */
public final class Math {
    private Math() {}

    @Instruction(opcode = OpCode.ABS)
    public static native int abs(int a);

    @Instruction(opcode = OpCode.ABS)
    public static native long abs(long a);

    @Instruction(opcode = OpCode.MIN)
    public static native int min(int a, int b);

    @Instruction(opcode = OpCode.MIN)
    public static native long min(long a, long b);

    @Instruction(opcode = OpCode.MAX)
    public static native int max(int a, int b);

    @Instruction(opcode = OpCode.MAX)
    public static native long max(long a, long b);

    public static long floorDiv(long x, long y) {
        return (x - floorMod(x, y)) / y;
    }

    public static long floorDiv(long x, int y) {
        return floorDiv(x, (long) y);
    }

    public static int floorDiv(int x, int y) {
        return (int) floorDiv((long) x, (long) y);
    }

    public static long floorMod(long x, long y) {
        long remainder = x % y;
        return remainder != 0 && (remainder ^ y) < 0 ? remainder + y : remainder;
    }

    public static int floorMod(long x, int y) {
        return (int) floorMod(x, (long) y);
    }

    public static int floorMod(int x, int y) {
        return (int) floorMod((long) x, (long) y);
    }
}
