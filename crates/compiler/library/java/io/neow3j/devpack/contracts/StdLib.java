package io.neow3j.devpack.contracts;

import static io.neow3j.devpack.constants.CallFlags.ReadOnly;

import io.neow3j.devpack.ByteString;
import io.neow3j.devpack.annotations.CallFlags;
import io.neow3j.devpack.constants.NativeContract;
import pila.Since;

public class StdLib extends ContractInterface {
    public static final int MaxInputLength = 1024;

    public StdLib() {
        super(NativeContract.StdLibScriptHash);
    }

    @CallFlags(ReadOnly)
    public native ByteString serialize(Object source);

    @CallFlags(ReadOnly)
    public native Object deserialize(ByteString source);

    @CallFlags(ReadOnly)
    public native String jsonSerialize(Object obj);

    @CallFlags(ReadOnly)
    public native Object jsonDeserialize(String json);

    @CallFlags(ReadOnly)
    public native String base64Encode(ByteString input);

    @CallFlags(ReadOnly)
    public native ByteString base64Decode(String input);

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native String base64UrlEncode(String data);

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native String base64UrlDecode(String input);

    @CallFlags(ReadOnly)
    public native String base58Encode(ByteString input);

    @CallFlags(ReadOnly)
    public native ByteString base58Decode(String input);

    @CallFlags(ReadOnly)
    public native String base58CheckEncode(ByteString input);

    @CallFlags(ReadOnly)
    public native ByteString base58CheckDecode(String input);

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native String hexEncode(ByteString input);

    @CallFlags(ReadOnly)
    @Since("3.24")
    public native ByteString hexDecode(String input);

    @CallFlags(ReadOnly)
    public native String itoa(int i, int base);

    @CallFlags(ReadOnly)
    public native int atoi(String s, int base);

    @CallFlags(ReadOnly)
    public native int memoryCompare(ByteString mem1, ByteString mem2);

    @CallFlags(ReadOnly)
    public native int memorySearch(ByteString mem, ByteString value);

    @CallFlags(ReadOnly)
    public native int memorySearch(ByteString mem, ByteString value, int start);

    @CallFlags(ReadOnly)
    public native int memorySearch(ByteString mem, ByteString value, int start, boolean backward);

    @CallFlags(ReadOnly)
    public native String[] stringSplit(String str, String separator);

    @CallFlags(ReadOnly)
    public native String[] stringSplit(String str, String separator, boolean removeEmptyEntries);

    @CallFlags(ReadOnly)
    @Since("3.21")
    public native int strLen(String str);
}
