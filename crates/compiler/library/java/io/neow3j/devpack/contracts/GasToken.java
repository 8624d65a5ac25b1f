package io.neow3j.devpack.contracts;

import io.neow3j.devpack.constants.NativeContract;

public class GasToken extends FungibleToken {
    public GasToken() {
        super(NativeContract.GasTokenScriptHash);
    }
}
