package io.neow3j.devpack.annotations;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;
import pila.Since;

/** An instance is an array of its fields. */
@Target(ElementType.TYPE)
@Since("3.16")
public @interface Struct {}
