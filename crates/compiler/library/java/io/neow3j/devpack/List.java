package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import pila.Since;

/** The VM's Array itself, so converting to and from an array copies nothing. */
public class List<T> {
    @Instruction(opcode = OpCode.NEWARRAY0)
    public List() {}

    @Instruction
    public List(T[] array) {}

    @Instruction(opcode = OpCode.SIZE)
    public native int size();

    @Instruction(opcode = OpCode.PICKITEM)
    public native T get(int index);

    @Instruction(opcode = OpCode.SETITEM)
    public native void set(int index, int item);

    @Instruction(opcode = OpCode.APPEND)
    public native void add(T item);

    @Instruction(opcode = OpCode.REMOVE)
    public native void remove(int index);

    @Instruction(opcode = OpCode.REVERSEITEMS)
    @Since("3.18")
    public native void reverse();

    @Instruction(opcode = OpCode.CLEARITEMS)
    public native void clear();

    @Override
    @Instruction(opcode = OpCode.VALUES)
    public native List<T> clone();

    @Instruction
    public native T[] toArray();

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);
}
