package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import pila.Items;
import pila.Since;

/** The VM supplies this as an array, so the order of its fields is fixed. */
@Since("3.18")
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
