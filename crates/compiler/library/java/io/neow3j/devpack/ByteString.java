package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import io.neow3j.devpack.constants.StackItemType;
import pila.Items;
import pila.Since;
import pila.Vm;

/** Immutable bytes. */
public class ByteString extends ByteStringType {
    @Instruction
    public ByteString(String str) {
        super(str);
    }

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BYTE_STRING)
    public ByteString(byte[] buffer) {
        super(buffer);
    }

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BYTE_STRING)
    @Since("3.15")
    public ByteString(int integer) {
        super(integer);
    }

    @Instruction(opcode = OpCode.PICKITEM)
    public native byte get(int index);

    @Instruction(opcode = OpCode.SIZE)
    public native int length();

    @Override
    @Instruction
    public native String toString();

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BUFFER)
    public native byte[] toByteArray();

    public int toInt() {
        return Items.toInt(this);
    }

    public int toIntOrZero() {
        return Items.toIntOrZero(this);
    }

    public ByteString concat(ByteStringType other) {
        return new ByteString(Vm.cat(this, other));
    }

    public ByteString concat(byte[] other) {
        return new ByteString(Vm.cat(this, other));
    }

    public ByteString concat(String other) {
        return new ByteString(Vm.cat(this, other));
    }

    public ByteString concat(int other) {
        return new ByteString(Vm.cat(this, other));
    }

    public ByteString range(int index, int n) {
        return new ByteString(Vm.slice(this, index, n));
    }

    public ByteString take(int n) {
        return new ByteString(Vm.left(this, n));
    }

    public ByteString last(int n) {
        return new ByteString(Vm.right(this, n));
    }

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);
}
