package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.InteropService;

public class Crypto {
    @Instruction(interopService = InteropService.SYSTEM_CRYPTO_CHECKSIG)
    public static native boolean checkSig(ECPoint publicKey, ByteString signature);

    @Instruction(interopService = InteropService.SYSTEM_CRYPTO_CHECKMULTISIG)
    public static native boolean checkMultisig(ECPoint[] publicKeys, ByteString[] signatures);
}
