package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.All;
import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.ECPoint;
import io.neow3j.devpack.annotations.CallFlags;
import io.neow3j.devpack.constants.NativeContract;

public class RoleManagement extends ContractInterface {
    public RoleManagement() {
        super(NativeContract.RoleManagementScriptHash);
    }

    @CallFlags(ReadOnly)
    public native ECPoint[] getDesignatedByRole(byte role, int index);

    @CallFlags(All)
    public native void designateAsRole(byte role, ECPoint[] publicKeys);
}
