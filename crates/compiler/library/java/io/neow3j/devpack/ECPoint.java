package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import io.neow3j.devpack.constants.StackItemType;
import pila.Items;
import pila.Literal;
import pila.Since;

/** A compressed public key. */
public class ECPoint extends ByteStringType {
    @Literal("publicKey")
    @Since("3.18")
    public ECPoint(String value) {
        super(value);
    }

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BYTE_STRING)
    public ECPoint(byte[] buffer) {
        super(buffer);
    }

    @Instruction
    public ECPoint(ByteString value) {
        super(value);
    }

    @Since("3.15")
    public static boolean isValid(Object data) {
        return Items.isBytesOfSize(data, 33);
    }

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BUFFER)
    public native byte[] toByteArray();

    @Instruction
    public native ByteString toByteString();

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);
}
