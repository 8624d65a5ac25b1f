package io.neow3j.devpack.annotations;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;
import pila.Since;

@Target(ElementType.FIELD)
@Since("3.23")
public @interface EventParameterNames {
    String[] value();
}
