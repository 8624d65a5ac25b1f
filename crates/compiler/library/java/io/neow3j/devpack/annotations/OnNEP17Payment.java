package io.neow3j.devpack.annotations;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Exports the method as {@code onNEP17Payment}. */
@Target(ElementType.METHOD)
public @interface OnNEP17Payment {}
