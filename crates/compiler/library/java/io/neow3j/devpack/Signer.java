package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.script.OpCode;
import pila.Items;

/** The VM supplies this as an array, so the order of its fields is fixed. */
public class Signer {
    public Hash160 account;
    public byte witnessScopes;
    public Hash160[] allowedContracts;
    public ECPoint[] allowedGroups;
    public WitnessRule[] witnessRules;

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);

    public boolean equals(Signer s) {
        return Items.sameContents(this, s);
    }
}
