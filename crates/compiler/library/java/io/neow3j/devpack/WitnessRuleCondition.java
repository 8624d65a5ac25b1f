package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import pila.Since;

/** The VM supplies this as an array, so the order of its fields is fixed. */
@Since("3.18")
public class WitnessRuleCondition {
    public static final int maxSubItems = 16;
    public static final int maxNestingDepth = 2;
    public byte type;
    public Object value;

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);
}
