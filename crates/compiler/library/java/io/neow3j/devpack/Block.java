package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import pila.Items;

/** The VM supplies this as an array, so the order of its fields is fixed. */
public class Block {
    public final Hash256 hash;
    public final int version;
    public final Hash256 prevHash;
    public final Hash256 merkleRoot;
    public final int timestamp;
    public final int nonce;
    public final int index;
    public final int primaryIndex;
    public final Hash160 nextConsensus;
    public final int transactionsCount;

    private Block() {
        hash = null;
        version = 0;
        prevHash = null;
        merkleRoot = null;
        timestamp = 0;
        nonce = 0;
        index = 0;
        primaryIndex = 0;
        nextConsensus = null;
        transactionsCount = 0;
    }

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);

    public boolean equals(Block block) {
        return Items.sameContents(this, block);
    }
}
