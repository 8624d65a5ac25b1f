package io.neow3j.devpack.annotations;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;
import pila.Before;
import pila.Since;

/** Marks a {@code ContractInterface} whose constructor supplies the hash. It has no effect. */
@Target(ElementType.TYPE)
@Since("3.18")
@Before("3.19.1")
public @interface NativeContract {}
