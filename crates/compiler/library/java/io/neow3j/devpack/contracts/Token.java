package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.annotations.CallFlags;
import pila.Before;
import pila.Literal;
import pila.Since;

public class Token extends ContractInterface {
    @Before("3.18.0")
    public Token() {}

    @Literal("hash160")
    @Since("3.18")
    public Token(String contractHash) {
        super(contractHash);
    }

    @Since("3.18")
    public Token(Hash160 contractHash) {
        super(contractHash);
    }

    @CallFlags(ReadOnly)
    public native int totalSupply();

    @CallFlags(ReadOnly)
    public native String symbol();

    @CallFlags(ReadOnly)
    public native int decimals();

    @CallFlags(ReadOnly)
    public native int balanceOf(Hash160 scriptHash);
}
