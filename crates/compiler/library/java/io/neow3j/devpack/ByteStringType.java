package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;

/** One ByteString item. */
public class ByteStringType {
    @Instruction
    ByteStringType(Object bytes) {}
}
