package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.InteropService;
import io.neow3j.devpack.constants.OpCode;
import pila.Before;

@SuppressWarnings("deprecation")
public class StorageContext implements InteropInterface {
    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_ASREADONLY)
    public native StorageContext asReadOnly();

    @Deprecated
    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);

    @Before("3.15.0")
    public StorageMap createMap(byte[] prefix) {
        return new StorageMap(this, prefix);
    }

    @Before("3.15.0")
    public StorageMap createMap(ByteString prefix) {
        return new StorageMap(this, prefix);
    }

    @Before("3.15.0")
    public StorageMap createMap(String prefix) {
        return new StorageMap(this, prefix);
    }

    @Before("3.15.0")
    public StorageMap createMap(int prefix) {
        return new StorageMap(this, prefix);
    }

    /** Unlike the constructor of later releases, this makes a zero one byte long. */
    @Before("3.15.0")
    public StorageMap createMap(byte prefix) {
        return new StorageMap(this, Helper.toByteArray(prefix));
    }
}
