package io.neow3j.devpack.annotations;

import io.neow3j.devpack.constants.NativeContract;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Target;

@Target(ElementType.TYPE)
@Repeatable(Permission.Permissions.class)
public @interface Permission {
    String contract() default "";

    NativeContract nativeContract() default NativeContract.None;

    String[] methods() default "*";

    @Target(ElementType.TYPE)
    @interface Permissions {
        Permission[] value();
    }
}
