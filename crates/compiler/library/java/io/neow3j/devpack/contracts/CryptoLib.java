package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.ByteString;
import io.neow3j.devpack.ECPoint;
import io.neow3j.devpack.InteropInterface;
import io.neow3j.devpack.annotations.CallFlags;
import io.neow3j.devpack.constants.NativeContract;
import pila.Since;

public class CryptoLib extends ContractInterface {
    public CryptoLib() {
        super(NativeContract.CryptoLibScriptHash);
    }

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native ECPoint recoverSecp256K1(ByteString messageHash, ByteString signature);

    @CallFlags(ReadOnly)
    public native ByteString sha256(ByteString value);

    @CallFlags(ReadOnly)
    public native ByteString ripemd160(ByteString value);

    @CallFlags(ReadOnly)
    @Since("3.17")
    public native ByteString murmur32(ByteString data, int seed);

    @CallFlags(ReadOnly)
    @Since("3.23")
    public native ByteString keccak256(ByteString data);

    @CallFlags(ReadOnly)
    public native boolean verifyWithECDsa(
            ByteString message, ECPoint publicKey, ByteString signature, byte curveHash);

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native boolean verifyWithEd25519(ByteString message, ECPoint publicKey, ByteString signature);

    @CallFlags(ReadOnly)
    @Since("3.21")
    public native ByteString bls12381Serialize(InteropInterface g);

    @CallFlags(ReadOnly)
    @Since("3.21")
    public native InteropInterface bls12381Deserialize(ByteString data);

    @CallFlags(ReadOnly)
    @Since("3.21")
    public native boolean bls12381Equal(InteropInterface x, InteropInterface y);

    @CallFlags(ReadOnly)
    @Since("3.21")
    public native InteropInterface bls12381Add(InteropInterface x, InteropInterface y);

    @CallFlags(ReadOnly)
    @Since("3.21")
    public native InteropInterface bls12381Mul(InteropInterface x, ByteString mul, boolean neg);

    @CallFlags(ReadOnly)
    @Since("3.21")
    public native InteropInterface bls12381Pairing(InteropInterface g1, InteropInterface g2);
}
