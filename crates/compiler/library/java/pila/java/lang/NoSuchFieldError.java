package pila.java.lang;

import java.lang.String;

/** The code that javac writes for a switch on an enum catches this. */
public class NoSuchFieldError extends IncompatibleClassChangeError {
    public NoSuchFieldError() {}

    public NoSuchFieldError(String message) {
        super(message);
    }
}
