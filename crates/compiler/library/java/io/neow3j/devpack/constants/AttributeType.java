package io.neow3j.devpack.constants;

import pila.Since;

@Since("3.21")
public class AttributeType {
    public static final byte HighPriority = 0x01;
    public static final byte OracleResponse = 0x11;
    public static final byte NotValidBefore = 0x20;
    public static final byte Conflicts = 0x21;
}
