package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.All;
import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.ByteString;
import io.neow3j.devpack.Contract;
import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.Iterator;
import io.neow3j.devpack.annotations.CallFlags;
import io.neow3j.devpack.constants.NativeContract;
import pila.Since;

public class ContractManagement extends ContractInterface {
    public ContractManagement() {
        super(NativeContract.ContractManagementScriptHash);
    }

    @CallFlags(ReadOnly)
    public native Contract getContract(Hash160 hash);

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native Boolean isContract(Hash160 hash);

    @CallFlags(ReadOnly)
    @Since("3.19")
    public native Contract getContractById(int id);

    @CallFlags(ReadOnly)
    @Since("3.19")
    public native Iterator<Iterator.Struct<ByteString, Hash160>> getContractHashes();

    @CallFlags(ReadOnly)
    @Since("3.19")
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
