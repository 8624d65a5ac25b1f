package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.All;
import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.Iterator;
import io.neow3j.devpack.annotations.CallFlags;
import io.neow3j.devpack.constants.NativeContract;
import pila.Since;

public class PolicyContract extends ContractInterface {
    public static final int MaxExecFeeFactor = 100;
    @Since("3.21")
    public static final int maxAttributeFee = 10_0000_0000;
    public static final int MaxStoragePrice = 10000000;

    public PolicyContract() {
        super(NativeContract.PolicyContractScriptHash);
    }

    @CallFlags(ReadOnly)
    public native int getFeePerByte();

    @CallFlags(All)
    public native void setFeePerByte(int fee);

    @CallFlags(All)
    public native void setMaxBlockSize(int size);

    @CallFlags(All)
    public native void setMaxTransactionsPerBlock(int size);

    @CallFlags(All)
    public native void setMaxBlockSystemFee(int fee);

    @CallFlags(All)
    public native boolean blockAccount(Hash160 scriptHash);

    @CallFlags(All)
    public native boolean unblockAccount(Hash160 scriptHash);

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native Iterator<Hash160> getBlockedAccounts();

    @CallFlags(ReadOnly)
    public native boolean isBlocked(Hash160 scriptHash);

    @CallFlags(All)
    @Since("3.24")
    public native void removeWhitelistFeeContract(Hash160 contract, String method, int argCount);

    @CallFlags(All)
    @Since("3.24")
    public native void setWhitelistFeeContract(Hash160 contract, String method, int argCount, int fixedFee);

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native Iterator<WhitelistFeeEntry> getWhitelistFeeContracts();

    @CallFlags(All)
    @Since("3.24")
    public native boolean recoverFund(Hash160 account, Hash160 token);

    @CallFlags(ReadOnly)
    public native int getExecFeeFactor();

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native int getExecPicoFeeFactor();

    @CallFlags(All)
    public native void setExecFeeFactor(int factor);

    @CallFlags(ReadOnly)
    public native int getStoragePrice();

    @CallFlags(All)
    public native void setStoragePrice(int price);

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native int getMillisecondsPerBlock();

    @CallFlags(All)
    @Since("3.24")
    public native void setMillisecondsPerBlock(int milliseconds);

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native int getMaxValidUntilBlockIncrement();

    @CallFlags(All)
    @Since("3.24")
    public native void setMaxValidUntilBlockIncrement(int increment);

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native int getMaxTraceableBlocks();

    @CallFlags(All)
    @Since("3.24")
    public native void setMaxTraceableBlocks(int blocks);

    @CallFlags(ReadOnly)
    @Since("3.21")
    public native int getAttributeFee(byte attributeType);

    @CallFlags(All)
    @Since("3.21")
    public native void setAttributeFee(byte attributeType, int fee);

    /** The VM supplies this as an array, so the order of its fields is fixed. */
    public static class WhitelistFeeEntry {
        public Hash160 contract;
        public String method;
        public int argCount;
        public int fixedFee;
    }
}
