package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.ByteString;
import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.annotations.CallFlags;
import pila.Literal;

public class NonDivisibleNonFungibleToken extends NonFungibleToken {
    @Literal("hash160")
    public NonDivisibleNonFungibleToken(String contractHash) {
        super(contractHash);
    }

    public NonDivisibleNonFungibleToken(Hash160 contractHash) {
        super(contractHash);
    }

    @CallFlags(ReadOnly)
    public native Hash160 ownerOf(ByteString tokenId);
}
