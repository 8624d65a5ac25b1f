package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.InteropService;
import io.neow3j.devpack.constants.OpCode;
import pila.Items;

/** The VM supplies this as an array, so the order of its fields is fixed. */
public class Contract {
    public final int id;
    public final int updateCounter;
    public final Hash160 hash;
    public final ByteString nef;
    public final Manifest manifest;

    private Contract() {
        id = 0;
        updateCounter = 0;
        hash = null;
        nef = null;
        manifest = null;
    }

    @Instruction(interopService = InteropService.SYSTEM_CONTRACT_CALL)
    public static native Object call(Hash160 scriptHash, String method, byte callFlags, Object[] arguments);

    @Instruction(interopService = InteropService.SYSTEM_CONTRACT_GETCALLFLAGS)
    public static native byte getCallFlags();

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);

    public boolean equals(Contract contract) {
        return Items.sameContents(this, contract);
    }
}
