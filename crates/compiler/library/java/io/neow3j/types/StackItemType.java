package io.neow3j.types;

/** The operands that the SDK has for {@code @Instruction}. The devpack has had its own since 3.23. */
public class StackItemType {
    public static final byte BOOLEAN_CODE = io.neow3j.devpack.constants.StackItemType.BOOLEAN;
    public static final byte INTEGER_CODE = io.neow3j.devpack.constants.StackItemType.INTEGER;
    public static final byte BYTE_STRING_CODE = io.neow3j.devpack.constants.StackItemType.BYTE_STRING;
    public static final byte BUFFER_CODE = io.neow3j.devpack.constants.StackItemType.BUFFER;
}
