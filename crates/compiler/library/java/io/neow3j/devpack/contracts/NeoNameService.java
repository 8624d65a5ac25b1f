package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.All;
import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.Hash160;
import io.neow3j.devpack.Iterator;
import io.neow3j.devpack.List;
import io.neow3j.devpack.Map;
import io.neow3j.devpack.annotations.CallFlags;
import pila.Before;
import pila.Literal;
import pila.Since;

public class NeoNameService extends NonDivisibleNonFungibleToken {
    /** The service on MainNet. */
    public NeoNameService() {
        super("0x50ac1c37690cc2cfc594472833cf57505d5f46de");
    }

    @Literal("hash160")
    @Since("3.18")
    public NeoNameService(String contractHash) {
        super(contractHash);
    }

    @Since("3.18")
    public NeoNameService(Hash160 contractHash) {
        super(contractHash);
    }

    @CallFlags(All)
    public native void addRoot(String root);

    @CallFlags(ReadOnly)
    @Since("3.19")
    public native Iterator<String> roots();

    @CallFlags(All)
    @Since("3.16")
    public native void setPrice(List<Integer> priceList);

    @CallFlags(ReadOnly)
    @Since("3.16")
    public native int getPrice(int length);

    @CallFlags(ReadOnly)
    public native boolean isAvailable(String name);

    @CallFlags(All)
    public native boolean register(String name, Hash160 owner);

    @CallFlags(All)
    public native int renew(String name);

    @CallFlags(All)
    @Since("3.19")
    public native int renew(String name, int years);

    @CallFlags(All)
    public native void setAdmin(String name, Hash160 admin);

    @CallFlags(All)
    public native void setRecord(String name, int type, String data);

    @CallFlags(ReadOnly)
    public native String getRecord(String name, int type);

    @CallFlags(ReadOnly)
    @Since("3.19")
    public native Iterator<String> getAllRecords(String name);

    @CallFlags(All)
    public native void deleteRecord(String name, int type);

    @CallFlags(ReadOnly)
    public native String resolve(String name, int type);

    @CallFlags(ReadOnly)
    @Since("3.19")
    public native Hash160 ownerOf(String name);

    @CallFlags(ReadOnly)
    @Since("3.19")
    public native Map<String, Object> properties(String name);

    @CallFlags(All)
    @Since("3.19")
    public native boolean transfer(Hash160 to, String name, Object data);

    @Before("3.16.0")
    public native int getPrice();

    @Before("3.16.0")
    public native void setPrice(int price);
}
