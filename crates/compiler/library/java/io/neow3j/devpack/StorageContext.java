package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.script.InteropService;
import io.neow3j.script.OpCode;

public class StorageContext implements InteropInterface {
    @Deprecated
    @Instruction(interopService = InteropService.SYSTEM_STORAGE_ASREADONLY)
    public native StorageContext asReadOnly();

    @Deprecated
    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);
}
