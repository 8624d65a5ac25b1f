package io.neow3j.devpack.contracts;

public class GasToken extends FungibleToken {
    public GasToken() {
        super("0xd2a4cff31913016155e38e474a2c06d08be276cf");
    }
}
