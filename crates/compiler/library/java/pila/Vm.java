package pila;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import io.neow3j.devpack.constants.StackItemType;

/**
 * NeoVM's operations on untyped items, for the library's own use. A parameter named {@code bytes} takes a
 * ByteString, a Buffer or an Integer alike. Converting null gives null.
 */
public final class Vm {
    private Vm() {}

    @Instruction
    public static native String asString(Object item);

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BYTE_STRING)
    public static native String toText(Object bytes);

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BUFFER)
    public static native byte[] toBuffer(Object bytes);

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.INTEGER)
    public static native Integer toInteger(Object bytes);

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BOOLEAN)
    public static native Boolean toBoolean(Object bytes);

    @Instruction(opcode = OpCode.NOT)
    public static native boolean isFalse(Object item);

    @Instruction(opcode = OpCode.NUMEQUAL)
    public static native boolean numEqual(Object bytes, int number);

    @Instruction(opcode = OpCode.PICKITEM)
    public static native Object itemAt(Object array, int index);

    @Instruction(opcode = OpCode.ISTYPE, operand = StackItemType.STRUCT)
    public static native boolean isStruct(Object item);

    @Instruction(opcode = OpCode.ISTYPE, operand = StackItemType.MAP)
    public static native boolean isMap(Object item);

    @Instruction(opcode = OpCode.EQUAL)
    public static native boolean equal(Object left, Object right);

    @Instruction(opcode = OpCode.SIZE)
    public static native int size(Object item);

    @Instruction(opcode = OpCode.CAT)
    public static native byte[] cat(Object bytes, Object moreBytes);

    @Instruction(opcode = OpCode.SUBSTR)
    public static native byte[] slice(Object bytes, int start, int count);

    @Instruction(opcode = OpCode.LEFT)
    public static native byte[] left(Object bytes, int count);

    @Instruction(opcode = OpCode.RIGHT)
    public static native byte[] right(Object bytes, int count);
}
