package pila.java.lang;

import io.neow3j.devpack.Helper;
import java.lang.Boolean;
import java.lang.Integer;
import java.lang.String;
import pila.Vm;

/** What a virtual call falls back on. Items carry no class, so these go by item type. */
public class Object {
    public boolean equals(java.lang.Object other) {
        return Vm.equal(this, other);
    }

    /** An object has no address to hash, and a constant is lawful. */
    public int hashCode() {
        java.lang.Object item = this;
        if (item instanceof String) {
            return ((String) item).hashCode();
        }
        if (item instanceof Boolean) {
            return ((Boolean) item).hashCode();
        }
        return item instanceof Integer ? (Integer) item : 0;
    }

    public String toString() {
        java.lang.Object item = this;
        if (item instanceof String) {
            return (String) item;
        }
        if (item instanceof Integer) {
            return ((Integer) item).toString();
        }
        if (item instanceof Boolean) {
            return ((Boolean) item).toString();
        }
        if (!(item instanceof byte[])) {
            Helper.abort("toString needs an override");
        }
        return Vm.toText(item);
    }
}
