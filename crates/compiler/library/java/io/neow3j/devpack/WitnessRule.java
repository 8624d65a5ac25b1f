package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import pila.Items;
import pila.Since;

/** The VM supplies this as an array, so the order of its fields is fixed. */
@Since("3.18")
public class WitnessRule {
    public byte action;
    public WitnessRuleCondition condition;

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);

    public boolean equals(WitnessRule r) {
        return Items.sameContents(this, r);
    }
}
