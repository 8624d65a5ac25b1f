package io.neow3j.devpack.constants;

import pila.Since;

@Since("3.24")
public class NamedCurveHash {
    public static final byte Secp256k1SHA256 = 22;
    public static final byte secp256r1SHA256 = 23;
    public static final byte secp256k1Keccak256 = 122;
    public static final byte secp256r1Keccak256 = 123;
}
