package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.All;
import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.ByteString;
import io.neow3j.devpack.Contract;
import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.Iterator;
import io.neow3j.devpack.annotations.CallFlags;

public class ContractManagement extends ContractInterface {
    public ContractManagement() {
        super("0xfffdc93764dbaddd97c48f252a53ea4643faa3fd");
    }

    @CallFlags(ReadOnly)
    public native Contract getContract(Hash160 hash);

    @CallFlags(ReadOnly)
    public native Boolean isContract(Hash160 hash);

    @CallFlags(ReadOnly)
    public native Contract getContractById(int id);

    @CallFlags(ReadOnly)
    public native Iterator<Iterator.Struct<ByteString, Hash160>> getContractHashes();

    @CallFlags(ReadOnly)
    public native boolean hasMethod(Hash160 contractHash, String method, int paramCount);

    @CallFlags(All)
    public native Contract deploy(ByteString nefFile, String manifest);

    @CallFlags(All)
    public native Contract deploy(ByteString nefFile, String manifest, Object data);

    @CallFlags(All)
    public native void update(ByteString nefFile, String manifest);

    @CallFlags(All)
    public native void update(ByteString nefFile, String manifest, Object data);

    @CallFlags(All)
    public native void destroy();

    @CallFlags(ReadOnly)
    public native int getMinimumDeploymentFee();
}
