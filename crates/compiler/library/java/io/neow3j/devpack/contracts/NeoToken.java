package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.All;
import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.ECPoint;
import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.Iterator;
import io.neow3j.devpack.annotations.CallFlags;
import io.neow3j.devpack.constants.NativeContract;
import pila.Since;

public class NeoToken extends FungibleToken {
    public NeoToken() {
        super(NativeContract.NeoTokenScriptHash);
    }

    @CallFlags(ReadOnly)
    public native int unclaimedGas(Hash160 scriptHash, int blockHeight);

    @CallFlags(All)
    public native boolean registerCandidate(ECPoint publicKey);

    @CallFlags(All)
    public native boolean unregisterCandidate(ECPoint publicKey);

    @CallFlags(All)
    public native boolean vote(Hash160 scriptHash, ECPoint candidatePubKey);

    @CallFlags(ReadOnly)
    public native Candidate[] getCandidates();

    @CallFlags(ReadOnly)
    @Since("3.18")
    public native Iterator<Iterator.Struct<ECPoint, Integer>> getAllCandidates();

    @CallFlags(ReadOnly)
    @Since("3.18")
    public native int getCandidateVote(ECPoint pubKey);

    @CallFlags(ReadOnly)
    public native ECPoint[] getCommittee();

    @CallFlags(ReadOnly)
    public native ECPoint[] getNextBlockValidators();

    @CallFlags(ReadOnly)
    public native int getGasPerBlock();

    @CallFlags(All)
    public native void setGasPerBlock(int gasPerBlock);

    @CallFlags(ReadOnly)
    public native int getRegisterPrice();

    @CallFlags(All)
    public native void setRegisterPrice(int registerPrice);

    @CallFlags(ReadOnly)
    public native AccountState getAccountState(Hash160 scriptHash);

    @CallFlags(ReadOnly)
    @Since("3.23")
    public native Hash160 getCommitteeAddress();

    /** The VM supplies this as an array, so the order of its fields is fixed. */
    public static class AccountState {
        public final int balance;
        public final int balanceHeight;
        public final ECPoint voteTo;
        @Since("3.21")
        public final int lastGasPerVote;

        private AccountState() {
            balance = 0;
            balanceHeight = 0;
            voteTo = null;
            lastGasPerVote = 0;
        }
    }

    /** The VM supplies this as an array, so the order of its fields is fixed. */
    public static class Candidate {
        public final ECPoint publicKey;
        public final int votes;

        private Candidate() {
            publicKey = null;
            votes = 0;
        }
    }
}
