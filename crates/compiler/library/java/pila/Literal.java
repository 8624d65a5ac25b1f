package pila;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** The one argument must be a string literal. The compiler converts it, and that is the result. */
@Target({ElementType.CONSTRUCTOR, ElementType.METHOD})
public @interface Literal {
    /** "hash160" (big-endian hex or an address), "hash256", "publicKey", "hex" or "integer". */
    String value();
}
