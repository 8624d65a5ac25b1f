package io.neow3j.devpack.constants;

import pila.Since;

public class FindOptions {
    public static final byte None = 0;
    public static final byte KeysOnly = 1;
    public static final byte RemovePrefix = 1 << 1;
    public static final byte ValuesOnly = 1 << 2;
    public static final byte DeserializeValues = 1 << 3;
    public static final byte PickField0 = 1 << 4;
    public static final byte PickField1 = 1 << 5;
    @Since("3.21")
    public static final int Backwards = 1 << 7;
}
