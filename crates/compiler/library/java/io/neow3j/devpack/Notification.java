package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;

/** The VM supplies this as an array, so the order of its fields is fixed. */
public class Notification implements InteropInterface {
    public final Hash160 scriptHash;
    public final String eventName;
    public final Object state;

    private Notification() {
        scriptHash = null;
        eventName = null;
        state = null;
    }

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);
}
