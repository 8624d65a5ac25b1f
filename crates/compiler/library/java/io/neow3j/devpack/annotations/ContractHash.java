package io.neow3j.devpack.annotations;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;
import pila.Before;

/** The contract that the static native methods of a {@code ContractInterface} call. */
@Target(ElementType.TYPE)
@Before("3.18.0")
public @interface ContractHash {
    String value();
}
