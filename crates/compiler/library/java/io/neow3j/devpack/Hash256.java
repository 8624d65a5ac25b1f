package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import io.neow3j.devpack.constants.StackItemType;
import pila.Items;
import pila.Literal;
import pila.Since;
import pila.Vm;

/** The hash of a block or a transaction, held little-endian. */
public class Hash256 extends ByteStringType {
    @Literal("hash256")
    @Since("3.18")
    public Hash256(String value) {
        super(value);
    }

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BYTE_STRING)
    public Hash256(byte[] buffer) {
        super(buffer);
    }

    @Instruction
    public Hash256(ByteString value) {
        super(value);
    }

    public static Hash256 zero() {
        return new Hash256("0000000000000000000000000000000000000000000000000000000000000000");
    }

    /** As with neow3j, any number of zero bytes counts, even none. */
    public boolean isZero() {
        return Vm.numEqual(this, 0);
    }

    public static boolean isValid(Object data) {
        return Items.isBytesOfSize(data, 32);
    }

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BUFFER)
    public native byte[] toByteArray();

    @Instruction
    public native ByteString toByteString();

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);
}
