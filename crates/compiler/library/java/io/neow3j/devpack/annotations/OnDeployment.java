package io.neow3j.devpack.annotations;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Exports the method as {@code _deploy}. */
@Target(ElementType.METHOD)
public @interface OnDeployment {}
