package io.neow3j.devpack.constants;

import pila.Before;

@Before("3.24.0")
public class NamedCurve {
    public static final byte Secp256k1 = NamedCurveHash.Secp256k1SHA256;
    public static final byte Secp256r1 = NamedCurveHash.secp256r1SHA256;
}
