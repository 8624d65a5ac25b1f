package io.neow3j.devpack.annotations;

import io.neow3j.script.InteropService;
import io.neow3j.script.OpCode;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Target;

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

    @Target({ElementType.METHOD, ElementType.CONSTRUCTOR})
    @interface Instructions {
        Instruction[] value();
    }
}
