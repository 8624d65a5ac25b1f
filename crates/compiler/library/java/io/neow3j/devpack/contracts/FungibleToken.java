package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.All;

import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.annotations.CallFlags;
import pila.Before;
import pila.Literal;
import pila.Since;

public class FungibleToken extends Token {
    @Before("3.18.0")
    public FungibleToken() {}

    @Literal("hash160")
    @Since("3.18")
    public FungibleToken(String contractHash) {
        super(contractHash);
    }

    @Since("3.18")
    public FungibleToken(Hash160 contractHash) {
        super(contractHash);
    }

    @CallFlags(All)
    public native boolean transfer(Hash160 from, Hash160 to, int amount, Object data);
}
