package io.neow3j.devpack.annotations;

import io.neow3j.devpack.constants.NeoStandard;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Target;
import pila.Since;

@Target(ElementType.TYPE)
@Repeatable(SupportedStandard.SupportedStandards.class)
@Since("3.16")
public @interface SupportedStandard {
    NeoStandard neoStandard() default NeoStandard.None;

    String customStandard() default "";

    @Target(ElementType.TYPE)
    @interface SupportedStandards {
        SupportedStandard[] value();
    }
}
