package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.All;

import io.neow3j.devpack.annotations.CallFlags;
import io.neow3j.devpack.constants.NativeContract;

public class OracleContract extends ContractInterface {
    public static final int MinResponseFee = 10000000;
    public static final int MaxUrlLength = 1 << 8;
    public static final int MaxFilterLength = 1 << 7;
    public static final int MaxCallbackLength = 1 << 5;
    public static final int MaxUserDataLength = 1 << 9;

    public OracleContract() {
        super(NativeContract.OracleContractScriptHash);
    }

    @CallFlags(All)
    public native void request(
            String url, String filter, String callback, Object userData, int gasForResponse);
}
