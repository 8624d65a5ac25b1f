package io.neow3j.devpack.annotations;

import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Target;

@Target(ElementType.TYPE)
@Repeatable(ManifestExtra.ManifestExtras.class)
public @interface ManifestExtra {
    String key();

    String value();

    @Target(ElementType.TYPE)
    @interface ManifestExtras {
        ManifestExtra[] value();
    }
}
