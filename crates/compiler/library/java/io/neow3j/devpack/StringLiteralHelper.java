package io.neow3j.devpack;

import pila.Literal;

/** Each argument must be a literal, which the compiler converts. */
public class StringLiteralHelper {
    @Literal("hash160")
    public static native Hash160 addressToScriptHash(String address);

    @Literal("hex")
    public static native ByteString hexToBytes(String hex);

    @Literal("integer")
    public static native int stringToInt(String text);
}
