package io.neow3j.devpack.annotations;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;
import pila.Since;

@Target(ElementType.METHOD)
@Since("3.18")
public @interface CallFlags {
    byte value();
}
