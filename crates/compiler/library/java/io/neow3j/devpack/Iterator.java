package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.InteropService;
import io.neow3j.devpack.constants.OpCode;

public class Iterator<V> implements InteropInterface {
    @Instruction(interopService = InteropService.SYSTEM_ITERATOR_NEXT)
    public native boolean next();

    @Instruction(interopService = InteropService.SYSTEM_ITERATOR_VALUE)
    public native V get();

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);

    public static class Struct<K, V> {
        public K key;
        public V value;
    }
}
