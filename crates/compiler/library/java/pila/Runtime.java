package pila;

/** What the compiler calls to carry out bytecode that is more than a few instructions. */
public final class Runtime {
    /** The exception whose message is being thrown, until a handler takes it. */
    private static Throwable inFlight;

    private Runtime() {}

    /** Keeps the exception for a handler, and gives its message, which is what the VM throws. */
    public static Object thrown(Throwable exception) {
        inFlight = exception;
        return Vm.itemAt(exception, 0);
    }

    /** The exception for a thrown item. If the VM or another contract threw, there is none yet. */
    public static Throwable caught(Object message) {
        Throwable exception = inFlight;
        inFlight = null;
        return exception != null ? exception : new Exception((String) message);
    }

    public static void failInitialization(String name, boolean isFirstUse) {
        String message = "Could not initialize class " + name;
        throw isFirstUse ? new ExceptionInInitializerError(message) : new NoClassDefFoundError(message);
    }

    public static void divideByZero() {
        throw new ArithmeticException("/ by zero");
    }

    public static void nullPointer() {
        throw new NullPointerException("null reference");
    }

    public static void negativeLength() {
        throw new NegativeArraySizeException("negative length");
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
