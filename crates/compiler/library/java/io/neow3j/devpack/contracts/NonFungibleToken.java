package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.All;
import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.ByteString;
import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.Iterator;
import io.neow3j.devpack.Map;
import io.neow3j.devpack.annotations.CallFlags;
import pila.Before;
import pila.Literal;
import pila.Since;

public class NonFungibleToken extends Token {
    @Before("3.18.0")
    public NonFungibleToken() {}

    @Literal("hash160")
    @Since("3.18")
    public NonFungibleToken(String contractHash) {
        super(contractHash);
    }

    @Since("3.18")
    public NonFungibleToken(Hash160 contractHash) {
        super(contractHash);
    }

    @CallFlags(ReadOnly)
    public native Iterator<ByteString> tokensOf(Hash160 owner);

    @CallFlags(All)
    public native boolean transfer(Hash160 to, ByteString tokenId, Object data);

    @CallFlags(ReadOnly)
    public native Iterator<ByteString> tokens();

    @CallFlags(ReadOnly)
    public native Map<String, String> properties(ByteString tokenId);
}
