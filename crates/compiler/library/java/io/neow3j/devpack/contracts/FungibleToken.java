package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.All;

import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.annotations.CallFlags;
import pila.Literal;

public class FungibleToken extends Token {
    @Literal("hash160")
    public FungibleToken(String contractHash) {
        super(contractHash);
    }

    public FungibleToken(Hash160 contractHash) {
        super(contractHash);
    }

    @CallFlags(All)
    public native boolean transfer(Hash160 from, Hash160 to, int amount, Object data);
}
