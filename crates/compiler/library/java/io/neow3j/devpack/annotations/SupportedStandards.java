package io.neow3j.devpack.annotations;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;
import pila.Before;

/** The names of the standards, such as "NEP-17". */
@Target(ElementType.TYPE)
@Before("3.16.0")
public @interface SupportedStandards {
    String[] value();
}
