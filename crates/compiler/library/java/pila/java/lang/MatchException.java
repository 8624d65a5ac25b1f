package pila.java.lang;

import java.lang.String;

/** What javac 21 and later throws from a switch that has covered every case. */
public final class MatchException extends RuntimeException {
    public MatchException(String message, Throwable cause) {
        super(message, cause);
    }
}
