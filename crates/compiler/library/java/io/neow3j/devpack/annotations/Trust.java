package io.neow3j.devpack.annotations;

import io.neow3j.devpack.constants.NativeContract;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Target;

@Target(ElementType.TYPE)
@Repeatable(Trust.Trusts.class)
public @interface Trust {
    String contract() default "";

    NativeContract nativeContract() default NativeContract.None;

    @Target(ElementType.TYPE)
    @interface Trusts {
        Trust[] value();
    }
}
