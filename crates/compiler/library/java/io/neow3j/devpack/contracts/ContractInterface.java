package io.neow3j.devpack.contracts;

import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.annotations.Instruction;
import pila.Literal;

/** A contract's hash. A native method of a subclass calls that contract's method of the same name. */
public class ContractInterface {
    @Literal("hash160")
    public ContractInterface(String contractHash) {}

    @Instruction
    public ContractInterface(Hash160 contractHash) {}

    @Instruction
    public native Hash160 getHash();
}
