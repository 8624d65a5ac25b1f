package io.neow3j.devpack.annotations;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** An instance is an array of its fields. */
@Target(ElementType.TYPE)
public @interface Struct {}
