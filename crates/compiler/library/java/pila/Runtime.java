package pila;

/** What the compiler calls to carry out bytecode that is more than a few instructions. */
public final class Runtime {
    private Runtime() {}

    /** The VM and other contracts throw bare messages, where a handler expects an object. */
    public static Throwable caught(Object item) {
        return item instanceof Object[] ? (Throwable) item : new Exception((String) item);
    }

    /** {@code Comparable.compareTo} of what carries no class: a string, a box or an enum's constant. */
    public static int compare(Object left, Object right) {
        if (left instanceof String) {
            return ((String) left).compareTo((String) right);
        }
        if (left instanceof Object[]) {
            return ((Enum<?>) left).ordinal() - ((Enum<?>) right).ordinal();
        }
        return Integer.compare((Integer) left, (Integer) right);
    }

    public static void outOfRange() {
        throw new ArrayIndexOutOfBoundsException("out of range");
    }

    public static void outOfText() {
        throw new StringIndexOutOfBoundsException("out of range");
    }
}
