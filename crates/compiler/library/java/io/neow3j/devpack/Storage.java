package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.InteropService;
import pila.Before;
import pila.Items;
import pila.Since;
import pila.Vm;

/** The methods without a context need the Faun hard fork. */
@SuppressWarnings("rawtypes")
public class Storage {
    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GETCONTEXT)
    public static native StorageContext getStorageContext();

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GETREADONLYCONTEXT)
    public static native StorageContext getReadOnlyContext();

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    public static native ByteString get(StorageContext context, byte[] key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native ByteString get(byte[] key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    @Since("3.17")
    public static native Hash160 getHash160(StorageContext context, byte[] key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native Hash160 getHash160(byte[] key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    @Since("3.17")
    public static native Hash256 getHash256(StorageContext context, byte[] key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native Hash256 getHash256(byte[] key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    @Since("3.21")
    public static native ECPoint getECPoint(StorageContext context, byte[] key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native ECPoint getECPoint(byte[] key);

    @Deprecated
    public static byte[] getByteArray(StorageContext context, byte[] key) {
        return Vm.toBuffer(get(context, key));
    }

    @Since("3.24")
    public static byte[] getByteArray(byte[] key) {
        return Vm.toBuffer(get(key));
    }

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    public static native String getString(StorageContext context, byte[] key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native String getString(byte[] key);

    @Deprecated
    @Since("3.15")
    public static Boolean getBoolean(StorageContext context, byte[] key) {
        return Items.toStoredBoolean(get(context, key));
    }

    @Since("3.24")
    public static Boolean getBoolean(byte[] key) {
        return Items.toStoredBoolean(get(key));
    }

    @Deprecated
    @Since("3.15")
    public static Integer getInt(StorageContext context, byte[] key) {
        return Vm.toInteger(get(context, key));
    }

    @Since("3.24")
    public static Integer getInt(byte[] key) {
        return Vm.toInteger(get(key));
    }

    @Deprecated
    @Since("3.15")
    public static Integer getIntOrZero(StorageContext context, byte[] key) {
        return Items.toIntOrZero(get(context, key));
    }

    @Since("3.24")
    public static Integer getIntOrZero(byte[] key) {
        return Items.toIntOrZero(get(key));
    }

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    public static native ByteString get(StorageContext context, ByteStringType key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native ByteString get(ByteStringType key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    @Since("3.17")
    public static native Hash160 getHash160(StorageContext context, ByteStringType key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native Hash160 getHash160(ByteStringType key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    @Since("3.17")
    public static native Hash256 getHash256(StorageContext context, ByteStringType key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native Hash256 getHash256(ByteStringType key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    @Since("3.21")
    public static native ECPoint getECPoint(StorageContext context, ByteStringType key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native ECPoint getECPoint(ByteStringType key);

    @Deprecated
    public static byte[] getByteArray(StorageContext context, ByteStringType key) {
        return Vm.toBuffer(get(context, key));
    }

    @Since("3.24")
    public static byte[] getByteArray(ByteStringType key) {
        return Vm.toBuffer(get(key));
    }

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    public static native String getString(StorageContext context, ByteStringType key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native String getString(ByteStringType key);

    @Deprecated
    @Since("3.15")
    public static Boolean getBoolean(StorageContext context, ByteStringType key) {
        return Items.toStoredBoolean(get(context, key));
    }

    @Since("3.24")
    public static Boolean getBoolean(ByteStringType key) {
        return Items.toStoredBoolean(get(key));
    }

    @Deprecated
    @Since("3.15")
    public static Integer getInt(StorageContext context, ByteStringType key) {
        return Vm.toInteger(get(context, key));
    }

    @Since("3.24")
    public static Integer getInt(ByteStringType key) {
        return Vm.toInteger(get(key));
    }

    @Deprecated
    @Since("3.15")
    public static Integer getIntOrZero(StorageContext context, ByteStringType key) {
        return Items.toIntOrZero(get(context, key));
    }

    @Since("3.24")
    public static Integer getIntOrZero(ByteStringType key) {
        return Items.toIntOrZero(get(key));
    }

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    public static native ByteString get(StorageContext context, String key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native ByteString get(String key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    @Since("3.17")
    public static native Hash160 getHash160(StorageContext context, String key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native Hash160 getHash160(String key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    @Since("3.17")
    public static native Hash256 getHash256(StorageContext context, String key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native Hash256 getHash256(String key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    @Since("3.21")
    public static native ECPoint getECPoint(StorageContext context, String key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native ECPoint getECPoint(String key);

    @Deprecated
    public static byte[] getByteArray(StorageContext context, String key) {
        return Vm.toBuffer(get(context, key));
    }

    @Since("3.24")
    public static byte[] getByteArray(String key) {
        return Vm.toBuffer(get(key));
    }

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    public static native String getString(StorageContext context, String key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native String getString(String key);

    @Deprecated
    @Since("3.15")
    public static Boolean getBoolean(StorageContext context, String key) {
        return Items.toStoredBoolean(get(context, key));
    }

    @Since("3.24")
    public static Boolean getBoolean(String key) {
        return Items.toStoredBoolean(get(key));
    }

    @Deprecated
    @Since("3.15")
    public static Integer getInt(StorageContext context, String key) {
        return Vm.toInteger(get(context, key));
    }

    @Since("3.24")
    public static Integer getInt(String key) {
        return Vm.toInteger(get(key));
    }

    @Deprecated
    @Since("3.15")
    public static Integer getIntOrZero(StorageContext context, String key) {
        return Items.toIntOrZero(get(context, key));
    }

    @Since("3.24")
    public static Integer getIntOrZero(String key) {
        return Items.toIntOrZero(get(key));
    }

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    public static native ByteString get(StorageContext context, int key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native ByteString get(int key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    @Since("3.17")
    public static native Hash160 getHash160(StorageContext context, int key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native Hash160 getHash160(int key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    @Since("3.17")
    public static native Hash256 getHash256(StorageContext context, int key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native Hash256 getHash256(int key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    @Since("3.21")
    public static native ECPoint getECPoint(StorageContext context, int key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native ECPoint getECPoint(int key);

    @Deprecated
    public static byte[] getByteArray(StorageContext context, int key) {
        return Vm.toBuffer(get(context, key));
    }

    @Since("3.24")
    public static byte[] getByteArray(int key) {
        return Vm.toBuffer(get(key));
    }

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_GET)
    public static native String getString(StorageContext context, int key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_GET)
    @Since("3.24")
    public static native String getString(int key);

    @Deprecated
    @Since("3.15")
    public static Boolean getBoolean(StorageContext context, int key) {
        return Items.toStoredBoolean(get(context, key));
    }

    @Since("3.24")
    public static Boolean getBoolean(int key) {
        return Items.toStoredBoolean(get(key));
    }

    @Deprecated
    @Since("3.15")
    public static Integer getInt(StorageContext context, int key) {
        return Vm.toInteger(get(context, key));
    }

    @Since("3.24")
    public static Integer getInt(int key) {
        return Vm.toInteger(get(key));
    }

    @Deprecated
    @Since("3.15")
    public static Integer getIntOrZero(StorageContext context, int key) {
        return Items.toIntOrZero(get(context, key));
    }

    @Since("3.24")
    public static Integer getIntOrZero(int key) {
        return Items.toIntOrZero(get(key));
    }

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, byte[] key, byte[] value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(byte[] key, byte[] value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, byte[] key, int value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(byte[] key, int value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    @Since("3.21")
    public static native void put(StorageContext context, byte[] key, boolean value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(byte[] key, boolean value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, byte[] key, String value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(byte[] key, String value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, byte[] key, ByteStringType value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(byte[] key, ByteStringType value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, ByteStringType key, byte[] value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(ByteStringType key, byte[] value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, ByteStringType key, int value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(ByteStringType key, int value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    @Since("3.21")
    public static native void put(StorageContext context, ByteStringType key, boolean value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(ByteStringType key, boolean value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, ByteStringType key, String value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(ByteStringType key, String value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, ByteStringType key, ByteStringType value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(ByteStringType key, ByteStringType value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, String key, byte[] value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(String key, byte[] value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, String key, int value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(String key, int value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    @Since("3.21")
    public static native void put(StorageContext context, String key, boolean value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(String key, boolean value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, String key, String value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(String key, String value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, String key, ByteStringType value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(String key, ByteStringType value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, int key, byte[] value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(int key, byte[] value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, int key, int value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(int key, int value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    @Since("3.21")
    public static native void put(StorageContext context, int key, boolean value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(int key, boolean value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, int key, String value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(int key, String value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_PUT)
    public static native void put(StorageContext context, int key, ByteStringType value);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_PUT)
    @Since("3.24")
    public static native void put(int key, ByteStringType value);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_DELETE)
    public static native void delete(StorageContext context, byte[] key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_DELETE)
    @Since("3.24")
    public static native void delete(byte[] key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_DELETE)
    public static native void delete(StorageContext context, int key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_DELETE)
    @Since("3.24")
    public static native void delete(int key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_DELETE)
    public static native void delete(StorageContext context, String key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_DELETE)
    @Since("3.24")
    public static native void delete(String key);

    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_DELETE)
    public static native void delete(StorageContext context, ByteStringType key);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_DELETE)
    @Since("3.24")
    public static native void delete(ByteStringType key);

    @Deprecated
    public static Iterator find(StorageContext context, byte[] prefix, int findOptions) {
        return search(context, prefix, findOptions & OPTION_BITS);
    }

    @Since("3.24")
    public static Iterator find(byte[] prefix, int findOptions) {
        return search(prefix, findOptions & OPTION_BITS);
    }

    @Deprecated
    public static Iterator find(StorageContext context, int prefix, int findOptions) {
        return search(context, prefix, findOptions & OPTION_BITS);
    }

    @Since("3.24")
    public static Iterator find(int prefix, int findOptions) {
        return search(prefix, findOptions & OPTION_BITS);
    }

    @Deprecated
    public static Iterator find(StorageContext context, String prefix, int findOptions) {
        return search(context, prefix, findOptions & OPTION_BITS);
    }

    @Since("3.24")
    public static Iterator find(String prefix, int findOptions) {
        return search(prefix, findOptions & OPTION_BITS);
    }

    @Deprecated
    public static Iterator find(StorageContext context, ByteStringType prefix, int findOptions) {
        return search(context, prefix, findOptions & OPTION_BITS);
    }

    @Since("3.24")
    public static Iterator find(ByteStringType prefix, int findOptions) {
        return search(prefix, findOptions & OPTION_BITS);
    }

    @Before("3.15.0")
    public static Integer getInteger(StorageContext context, byte[] key) {
        return getInt(context, key);
    }

    @Before("3.15.0")
    public static Integer getInteger(StorageContext context, ByteStringType key) {
        return getInt(context, key);
    }

    @Before("3.15.0")
    public static Integer getInteger(StorageContext context, String key) {
        return getInt(context, key);
    }

    @Before("3.15.0")
    public static Integer getInteger(StorageContext context, int key) {
        return getInt(context, key);
    }

    /** Options are often cast to a byte, which makes {@code Backwards} negative. */
    private static final int OPTION_BITS = 0xff;

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_FIND)
    private static native Iterator search(StorageContext context, Object prefix, int findOptions);

    @Instruction(interopService = InteropService.SYSTEM_STORAGE_LOCAL_FIND)
    private static native Iterator search(Object prefix, int findOptions);
}
