package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;

public class Map<K, V> {
    @Instruction(opcode = OpCode.NEWMAP)
    public Map() {}

    @Instruction(opcode = OpCode.PICKITEM)
    public native V get(K key);

    @Instruction(opcode = OpCode.SETITEM)
    public native void put(K key, V value);

    @Instruction(opcode = OpCode.VALUES)
    public native V[] values();

    @Instruction(opcode = OpCode.KEYS)
    public native K[] keys();

    @Instruction(opcode = OpCode.HASKEY)
    public native boolean containsKey(K key);

    @Instruction(opcode = OpCode.REMOVE)
    public native void remove(K key);

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);
}
