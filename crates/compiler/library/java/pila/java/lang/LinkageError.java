package pila.java.lang;

import java.lang.String;

public class LinkageError extends Error {
    public LinkageError() {}

    public LinkageError(String message) {
        super(message);
    }
}
