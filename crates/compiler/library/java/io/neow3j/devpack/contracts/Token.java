package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.annotations.CallFlags;
import pila.Literal;

public class Token extends ContractInterface {
    @Literal("hash160")
    public Token(String contractHash) {
        super(contractHash);
    }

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
