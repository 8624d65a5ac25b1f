package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.ByteString;
import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.annotations.CallFlags;
import pila.Before;
import pila.Literal;
import pila.Since;

public class NonDivisibleNonFungibleToken extends NonFungibleToken {
    @Before("3.18.0")
    public NonDivisibleNonFungibleToken() {}

    @Literal("hash160")
    @Since("3.18")
    public NonDivisibleNonFungibleToken(String contractHash) {
        super(contractHash);
    }

    @Since("3.18")
    public NonDivisibleNonFungibleToken(Hash160 contractHash) {
        super(contractHash);
    }

    @CallFlags(ReadOnly)
    public native Hash160 ownerOf(ByteString tokenId);
}
