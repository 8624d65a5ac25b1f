package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.All;
import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.ByteString;
import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.Iterator;
import io.neow3j.devpack.annotations.CallFlags;
import pila.Before;
import pila.Literal;
import pila.Since;

public class DivisibleNonFungibleToken extends NonFungibleToken {
    @Before("3.18.0")
    public DivisibleNonFungibleToken() {}

    @Literal("hash160")
    @Since("3.18")
    public DivisibleNonFungibleToken(String contractHash) {
        super(contractHash);
    }

    @Since("3.18")
    public DivisibleNonFungibleToken(Hash160 contractHash) {
        super(contractHash);
    }

    @CallFlags(All)
    public native boolean transfer(Hash160 from, Hash160 to, int amount, ByteString tokenId, Object data);

    @CallFlags(ReadOnly)
    public native Iterator<Hash160> ownerOf(ByteString tokenId);

    @CallFlags(ReadOnly)
    public native int balanceOf(Hash160 owner, ByteString tokenId);
}
