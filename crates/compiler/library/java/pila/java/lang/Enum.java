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
