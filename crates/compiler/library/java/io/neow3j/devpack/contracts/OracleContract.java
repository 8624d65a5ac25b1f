package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.All;

import io.neow3j.devpack.annotations.CallFlags;

public class OracleContract extends ContractInterface {
    public static final int MinResponseFee = 10000000;
    public static final int MaxUrlLength = 1 << 8;
    public static final int MaxFilterLength = 1 << 7;
    public static final int MaxCallbackLength = 1 << 5;
    public static final int MaxUserDataLength = 1 << 9;

    public OracleContract() {
        super("0xfe924b7cfe89ddd271abaf7210a80a7e11178758");
    }

    @CallFlags(All)
    public native void request(
            String url, String filter, String callback, Object userData, int gasForResponse);
}
