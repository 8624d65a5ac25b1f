package io.neow3j.devpack.annotations;

import io.neow3j.devpack.constants.InteropService;
import io.neow3j.devpack.constants.OpCode;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Target;
import pila.Before;

/**
 * Makes a method or a constructor one instruction; with no arguments, a cast. An opcode has the last
 * argument on top, a syscall the first.
 */
@Target({ElementType.METHOD, ElementType.CONSTRUCTOR})
@Repeatable(Instruction.Instructions.class)
public @interface Instruction {
    OpCode opcode() default OpCode.NOP;

    byte[] operandPrefix() default {};

    byte[] operand() default {};

    InteropService interopService() default InteropService.DUMMY;

    @Before(value = "3.23.0", name = "opcode")
    io.neow3j.script.OpCode sdkOpcode() default io.neow3j.script.OpCode.NOP;

    @Before(value = "3.23.0", name = "interopService")
    io.neow3j.script.InteropService sdkService() default io.neow3j.script.InteropService.DUMMY;

    @Target({ElementType.METHOD, ElementType.CONSTRUCTOR})
    @interface Instructions {
        Instruction[] value();
    }
}
