package io.neow3j.devpack.annotations;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** The method changes no state. */
@Target(ElementType.METHOD)
public @interface Safe {}
