package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import io.neow3j.devpack.constants.StackItemType;
import pila.Before;
import pila.Items;
import pila.Since;
import pila.Vm;

public class Helper {
    @Instruction(opcode = OpCode.ASSERT)
    public static native void assertTrue(boolean condition);

    @Instruction(opcode = OpCode.ABORT)
    public static native void abort();

    @Instruction(opcode = OpCode.ABORTMSG)
    @Since("3.21")
    public static native void abort(String reason);

    public static byte[] toByteArray(byte source) {
        return new byte[] {source};
    }

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BUFFER)
    public static native byte[] toByteArray(String source);

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BUFFER)
    public static native byte[] toByteArray(int value);

    public static byte asByte(int value) {
        assertTrue(within(value, -128, 128));
        return (byte) value;
    }

    public static byte asSignedByte(int value) {
        assertTrue(within(value, 0, 256));
        return (byte) (value < 128 ? value : value - 256);
    }

    public static int toInteger(byte[] source) {
        return Items.toInt(source);
    }

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BYTE_STRING)
    public static native String toString(byte[] source);

    @Instruction(opcode = OpCode.WITHIN)
    public static native boolean within(int x, int a, int b);

    @Instruction(opcode = OpCode.CAT)
    public static native byte[] concat(byte[] first, byte[] second);

    @Instruction(opcode = OpCode.CAT)
    public static native byte[] concat(byte[] first, ByteString second);

    @Instruction(opcode = OpCode.CAT)
    public static native byte[] concat(byte[] first, String second);

    @Instruction(opcode = OpCode.CAT)
    public static native byte[] concat(byte[] first, int second);

    public static String range(String source, int index, int n) {
        return toString(Vm.slice(source, index, n));
    }

    @Instruction(opcode = OpCode.SUBSTR)
    public static native byte[] range(byte[] source, int index, int n);

    @Instruction(opcode = OpCode.LEFT)
    public static native byte[] take(byte[] source, int n);

    public static String take(String source, int n) {
        return toString(Vm.left(source, n));
    }

    @Instruction(opcode = OpCode.RIGHT)
    public static native byte[] last(byte[] source, int n);

    public static String last(String source, int n) {
        return toString(Vm.right(source, n));
    }

    @Instruction(opcode = OpCode.REVERSEITEMS)
    public static native void reverse(byte[] source);

    @Instruction(opcode = OpCode.SQRT)
    public static native int sqrt(int x);

    @Instruction(opcode = OpCode.POW)
    public static native int pow(int base, int exponent);

    @Instruction(opcode = OpCode.MODMUL)
    @Since("3.18")
    public static native int modMul(int factor1, int factor2, int modulus);

    @Instruction(opcode = OpCode.MODPOW)
    @Since("3.18")
    public static native int modPow(int base, int exponent, int modulus);

    @Instruction(opcode = OpCode.MEMCPY)
    public static native void memcpy(byte[] destination, int dstIndex, byte[] source, int srcIndex, int n);

    @Instruction(opcode = OpCode.MEMCPY)
    public static native void memcpy(
            byte[] destination, int dstIndex, ByteString source, int srcIndex, int n);

    @Before(value = "3.18.1", name = "reverse")
    public static byte[] reverseAndReturn(byte[] source) {
        reverseItems(source);
        return source;
    }

    @Instruction(opcode = OpCode.REVERSEITEMS)
    private static native void reverseItems(byte[] source);
}
