package pila.java.lang;

import java.lang.Object;
import java.lang.String;
import pila.Vm;

public abstract class Enum<E extends Enum<E>> {
    private final String name;
    private final int ordinal;

    protected Enum(String name, int ordinal) {
        this.name = name;
        this.ordinal = ordinal;
    }

    /** The compiler passes the enum's values for its class. */
    public static Enum<?> valueOf(Class<?> values, String name) {
        for (Enum<?> value : (Enum<?>[]) (Object) values) {
            if (Vm.equal(value.name, name)) {
                return value;
            }
        }
        throw new java.lang.IllegalArgumentException("No enum constant");
    }

    public final String name() {
        return name;
    }

    public final int ordinal() {
        return ordinal;
    }

    public final int compareTo(E other) {
        return ordinal - other.ordinal();
    }

    public final boolean equals(Object other) {
        return Vm.equal(this, other);
    }

    public String toString() {
        return name;
    }
}
