package io.neow3j.devpack.annotations;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

@Target(ElementType.ANNOTATION_TYPE)
public @interface MethodSignature {
    String name();

    Class<?>[] parameterTypes();

    Class<?> returnType();
}
