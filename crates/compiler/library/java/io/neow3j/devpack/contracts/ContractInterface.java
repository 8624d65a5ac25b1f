package io.neow3j.devpack.contracts;

import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.annotations.Instruction;
import pila.Before;
import pila.Literal;
import pila.Since;

/** A contract's hash. A native method of a subclass calls that contract's method of the same name. */
public class ContractInterface {
    /** In these releases the native methods are static, and {@code @ContractHash} gives the hash. */
    @Before("3.18.0")
    public ContractInterface() {
        this((Hash160) null);
    }

    @Literal("hash160")
    @Since("3.18")
    public ContractInterface(String contractHash) {}

    @Instruction
    @Since("3.18")
    public ContractInterface(Hash160 contractHash) {}

    @Instruction
    public native Hash160 getHash();
}
