package pila.java.lang;

/** Only what javac's code for {@code assert} asks: a contract's assertions are always on. */
public final class Class<T> {
    private Class() {}

    public boolean desiredAssertionStatus() {
        return true;
    }
}
