package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.Block;
import io.neow3j.devpack.Hash256;
import io.neow3j.devpack.Signer;
import io.neow3j.devpack.Transaction;
import io.neow3j.devpack.annotations.CallFlags;
import io.neow3j.devpack.constants.NativeContract;
import pila.Since;

public class LedgerContract extends ContractInterface {
    public LedgerContract() {
        super(NativeContract.LedgerContractScriptHash);
    }

    @CallFlags(ReadOnly)
    public native Hash256 currentHash();

    @CallFlags(ReadOnly)
    public native int currentIndex();

    @CallFlags(ReadOnly)
    public native Block getBlock(int index);

    @CallFlags(ReadOnly)
    public native Block getBlock(Hash256 hash);

    @CallFlags(ReadOnly)
    public native Transaction getTransaction(Hash256 hash);

    @CallFlags(ReadOnly)
    public native Transaction getTransactionFromBlock(Hash256 blockHash, int index);

    @CallFlags(ReadOnly)
    public native Transaction getTransactionFromBlock(int blockIndex, int index);

    @CallFlags(ReadOnly)
    @Since("3.18")
    public native Signer[] getTransactionSigners(Hash256 txHash);

    @CallFlags(ReadOnly)
    @Since("3.17")
    public native byte getTransactionVMState(Hash256 hash);

    @CallFlags(ReadOnly)
    public native int getTransactionHeight(Hash256 hash);
}
