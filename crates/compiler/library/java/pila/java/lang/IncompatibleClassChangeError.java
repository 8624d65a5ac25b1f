package pila.java.lang;

import java.lang.String;

/** The code that javac writes for an exhaustive switch throws this. */
public class IncompatibleClassChangeError extends LinkageError {
    public IncompatibleClassChangeError() {}

    public IncompatibleClassChangeError(String message) {
        super(message);
    }
}
