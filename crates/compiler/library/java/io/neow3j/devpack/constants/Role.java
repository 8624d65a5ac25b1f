package io.neow3j.devpack.constants;

import pila.Since;

public class Role {
    public static final byte StateValidator = 1 << 2;
    public static final byte Oracle = 1 << 3;
    public static final byte NeoFSAlphabetNode = 1 << 4;
    @Since("3.23")
    public static final byte P2PNotary = 1 << 5;
}
