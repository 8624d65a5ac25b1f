package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import pila.Before;
import pila.Items;
import pila.Since;
import pila.Vm;

/** The keys that begin with one prefix. An int or a byte, as prefix or key, is its bytes: zero has none. */
@SuppressWarnings({"deprecation", "rawtypes"})
public class StorageMap {
    /** Null selects System.Storage.Local.*. */
    private final StorageContext context;

    private final Object prefix;

    @Deprecated
    @Since("3.15")
    public StorageMap(StorageContext context, ByteStringType prefix) {
        this.context = context;
        this.prefix = prefix;
    }

    @Since("3.24")
    public StorageMap(ByteStringType prefix) {
        this(null, prefix);
    }

    @Deprecated
    public StorageMap(StorageContext context, byte[] prefix) {
        this.context = context;
        this.prefix = prefix;
    }

    @Since("3.24")
    public StorageMap(byte[] prefix) {
        this(null, prefix);
    }

    @Deprecated
    @Since("3.15")
    public StorageMap(StorageContext context, String prefix) {
        this.context = context;
        this.prefix = prefix;
    }

    @Since("3.24")
    public StorageMap(String prefix) {
        this(null, prefix);
    }

    @Deprecated
    @Since("3.15")
    public StorageMap(StorageContext context, int prefix) {
        this.context = context;
        this.prefix = prefix;
    }

    @Since("3.24")
    public StorageMap(int prefix) {
        this(null, prefix);
    }

    @Deprecated
    @Since("3.15")
    public StorageMap(StorageContext context, byte prefix) {
        this.context = context;
        this.prefix = prefix;
    }

    @Since("3.24")
    public StorageMap(byte prefix) {
        this(null, prefix);
    }

    public ByteString get(byte[] key) {
        return load(key);
    }

    @Since("3.17")
    public Hash160 getHash160(byte[] key) {
        return new Hash160(load(key));
    }

    @Since("3.17")
    public Hash256 getHash256(byte[] key) {
        return new Hash256(load(key));
    }

    @Since("3.21")
    public ECPoint getECPoint(byte[] key) {
        return new ECPoint(load(key));
    }

    public byte[] getByteArray(byte[] key) {
        return Vm.toBuffer(load(key));
    }

    public String getString(byte[] key) {
        return Vm.asString(load(key));
    }

    @Since("3.15")
    public Boolean getBoolean(byte[] key) {
        return Items.toStoredBoolean(load(key));
    }

    @Since("3.15")
    public Integer getInt(byte[] key) {
        return Vm.toInteger(load(key));
    }

    @Since("3.15")
    public Integer getIntOrZero(byte[] key) {
        return Items.toIntOrZero(load(key));
    }

    public ByteString get(ByteStringType key) {
        return load(key);
    }

    @Since("3.17")
    public Hash160 getHash160(ByteStringType key) {
        return new Hash160(load(key));
    }

    @Since("3.17")
    public Hash256 getHash256(ByteStringType key) {
        return new Hash256(load(key));
    }

    @Since("3.21")
    public ECPoint getECPoint(ByteStringType key) {
        return new ECPoint(load(key));
    }

    public byte[] getByteArray(ByteStringType key) {
        return Vm.toBuffer(load(key));
    }

    public String getString(ByteStringType key) {
        return Vm.asString(load(key));
    }

    @Since("3.15")
    public Boolean getBoolean(ByteStringType key) {
        return Items.toStoredBoolean(load(key));
    }

    @Since("3.15")
    public Integer getInt(ByteStringType key) {
        return Vm.toInteger(load(key));
    }

    @Since("3.15")
    public Integer getIntOrZero(ByteStringType key) {
        return Items.toIntOrZero(load(key));
    }

    public ByteString get(String key) {
        return load(key);
    }

    @Since("3.17")
    public Hash160 getHash160(String key) {
        return new Hash160(load(key));
    }

    @Since("3.17")
    public Hash256 getHash256(String key) {
        return new Hash256(load(key));
    }

    @Since("3.21")
    public ECPoint getECPoint(String key) {
        return new ECPoint(load(key));
    }

    public byte[] getByteArray(String key) {
        return Vm.toBuffer(load(key));
    }

    public String getString(String key) {
        return Vm.asString(load(key));
    }

    @Since("3.15")
    public Boolean getBoolean(String key) {
        return Items.toStoredBoolean(load(key));
    }

    @Since("3.15")
    public Integer getInt(String key) {
        return Vm.toInteger(load(key));
    }

    @Since("3.15")
    public Integer getIntOrZero(String key) {
        return Items.toIntOrZero(load(key));
    }

    public ByteString get(int key) {
        return load(key);
    }

    @Since("3.17")
    public Hash160 getHash160(int key) {
        return new Hash160(load(key));
    }

    @Since("3.17")
    public Hash256 getHash256(int key) {
        return new Hash256(load(key));
    }

    @Since("3.21")
    public ECPoint getECPoint(int key) {
        return new ECPoint(load(key));
    }

    public byte[] getByteArray(int key) {
        return Vm.toBuffer(load(key));
    }

    public String getString(int key) {
        return Vm.asString(load(key));
    }

    @Since("3.15")
    public Boolean getBoolean(int key) {
        return Items.toStoredBoolean(load(key));
    }

    @Since("3.15")
    public Integer getInt(int key) {
        return Vm.toInteger(load(key));
    }

    @Since("3.15")
    public Integer getIntOrZero(int key) {
        return Items.toIntOrZero(load(key));
    }

    public void put(byte[] key, byte[] value) {
        store(key, value);
    }

    public void put(byte[] key, int value) {
        store(key, value);
    }

    @Since("3.21")
    public void put(byte[] key, boolean value) {
        store(key, value);
    }

    public void put(byte[] key, ByteStringType value) {
        store(key, value);
    }

    public void put(byte[] key, String value) {
        store(key, value);
    }

    public void put(ByteStringType key, byte[] value) {
        store(key, value);
    }

    public void put(ByteStringType key, int value) {
        store(key, value);
    }

    @Since("3.21")
    public void put(ByteStringType key, boolean value) {
        store(key, value);
    }

    public void put(ByteStringType key, ByteStringType value) {
        store(key, value);
    }

    public void put(ByteStringType key, String value) {
        store(key, value);
    }

    public void put(String key, String value) {
        store(key, value);
    }

    public void put(String key, byte[] value) {
        store(key, value);
    }

    public void put(String key, int value) {
        store(key, value);
    }

    @Since("3.21")
    public void put(String key, boolean value) {
        store(key, value);
    }

    public void put(String key, ByteStringType value) {
        store(key, value);
    }

    public void put(int key, byte[] value) {
        store(key, value);
    }

    public void put(int key, int value) {
        store(key, value);
    }

    @Since("3.21")
    public void put(int key, boolean value) {
        store(key, value);
    }

    public void put(int key, ByteStringType value) {
        store(key, value);
    }

    public void put(int key, String value) {
        store(key, value);
    }

    @Before("3.15.0")
    public Integer getInteger(byte[] key) {
        return getInt(key);
    }

    @Before("3.15.0")
    public Integer getInteger(ByteStringType key) {
        return getInt(key);
    }

    @Before("3.15.0")
    public Integer getInteger(String key) {
        return getInt(key);
    }

    @Before("3.15.0")
    public Integer getInteger(int key) {
        return getInt(key);
    }

    public void delete(byte[] key) {
        remove(key);
    }

    public void delete(int key) {
        remove(key);
    }

    public void delete(String key) {
        remove(key);
    }

    public void delete(ByteStringType key) {
        remove(key);
    }

    @Since("3.15")
    public Iterator find(int findOptions) {
        byte[] bytes = (byte[]) prefix;
        return context == null ? Storage.find(bytes, findOptions) : Storage.find(context, bytes, findOptions);
    }

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);

    public boolean equals(StorageMap map) {
        return Items.sameContents(this, map);
    }

    private ByteString load(Object key) {
        byte[] fullKey = Vm.cat(prefix, key);
        return context == null ? Storage.get(fullKey) : Storage.get(context, fullKey);
    }

    private void store(Object key, Object value) {
        byte[] fullKey = Vm.cat(prefix, key);
        if (context == null) {
            Storage.put(fullKey, (byte[]) value);
        } else {
            Storage.put(context, fullKey, (byte[]) value);
        }
    }

    private void remove(Object key) {
        byte[] fullKey = Vm.cat(prefix, key);
        if (context == null) {
            Storage.delete(fullKey);
        } else {
            Storage.delete(context, fullKey);
        }
    }
}
