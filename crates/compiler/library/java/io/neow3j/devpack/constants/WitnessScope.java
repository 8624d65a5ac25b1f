package io.neow3j.devpack.constants;

import pila.Since;

@Since("3.23")
public class WitnessScope {
    public static final byte NONE = 0x00;
    public static final byte CALLED_BY_ENTRY = 0x01;
    public static final byte CUSTOM_CONTRACTS = 0x10;
    public static final byte CUSTOM_GROUPS = 0x20;
    public static final byte WITNESS_RULES = 0x40;
    public static final int GLOBAL = 0x80;
}
