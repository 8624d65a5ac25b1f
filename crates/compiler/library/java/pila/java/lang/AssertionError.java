package pila.java.lang;

import java.lang.Object;
import java.lang.String;

public class AssertionError extends Error {
    public AssertionError() {}

    public AssertionError(Object detailMessage) {
        super(String.valueOf(detailMessage));
    }

    public AssertionError(boolean detailMessage) {
        super(String.valueOf(detailMessage));
    }

    public AssertionError(char detailMessage) {
        super(String.valueOf(detailMessage));
    }

    public AssertionError(int detailMessage) {
        super(String.valueOf(detailMessage));
    }

    public AssertionError(long detailMessage) {
        super(String.valueOf(detailMessage));
    }

    public AssertionError(String message, Throwable cause) {
        super(message, cause);
    }
}
