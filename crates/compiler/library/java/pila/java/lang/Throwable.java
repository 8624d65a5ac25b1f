package pila.java.lang;

import java.lang.String;

/** The compiler relies on these two fields, in this order. The subclasses here add none. */
public class Throwable {
    private static final String DEFAULT_MESSAGE = "error";

    private final String message;
    private final Throwable cause;

    public Throwable() {
        this(DEFAULT_MESSAGE, null);
    }

    public Throwable(String message) {
        this(message, null);
    }

    public Throwable(Throwable cause) {
        this(cause == null ? null : cause.message, cause);
    }

    /** The message is what the VM throws, so it is never null. */
    public Throwable(String message, Throwable cause) {
        this.message = message == null ? DEFAULT_MESSAGE : message;
        this.cause = cause;
    }

    public String getMessage() {
        return message;
    }

    /** The JVM's starts with the class's name, so the compiler refuses a call of this. */
    public String toString() {
        return getMessage();
    }

    public Throwable getCause() {
        return cause;
    }

    /** Called by try-with-resources. Nothing could read the suppressed exceptions, so none is kept. */
    public final void addSuppressed(Throwable exception) {}
}
