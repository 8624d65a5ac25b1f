package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import pila.Items;

/** The VM supplies this as an array, so the order of its fields is fixed. */
public class Transaction {
    public final Hash256 hash;
    public final byte version;
    public final int nonce;
    public final Hash160 sender;
    public final int systemFee;
    public final int networkFee;
    public final int validUntilBlock;
    public final ByteString script;

    private Transaction() {
        hash = null;
        version = 0;
        nonce = 0;
        sender = null;
        systemFee = 0;
        networkFee = 0;
        validUntilBlock = 0;
        script = null;
    }

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);

    public boolean equals(Transaction tx) {
        return Items.sameContents(this, tx);
    }
}
