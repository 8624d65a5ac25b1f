package pila.java.lang;

import io.neow3j.devpack.annotations.Instruction;
import java.lang.Object;
import java.lang.String;
import pila.Items;

/** The bare item: boxing emits nothing. */
public final class Boolean {
    public static final Boolean TRUE = valueOf(true);
    public static final Boolean FALSE = valueOf(false);

    @Instruction
    public Boolean(boolean value) {}

    @Instruction
    public static native Boolean valueOf(boolean value);

    @Instruction
    public native boolean booleanValue();

    /** Either may be the Integer 0 or 1, which is how neow3j stores and passes a boolean. */
    public boolean equals(Object other) {
        return Items.sameNumber(booleanValue() ? 1 : 0, other)
                || Items.sameNumber(Items.toBooleanOrFalse(this), other);
    }

    public int hashCode() {
        return booleanValue() ? 1231 : 1237;
    }

    public String toString() {
        return toString(booleanValue());
    }

    public static String toString(boolean value) {
        return String.valueOf(value);
    }

    public int compareTo(Boolean other) {
        return compare(booleanValue(), other.booleanValue());
    }

    public static int compare(boolean x, boolean y) {
        return x == y ? 0 : x ? 1 : -1;
    }

    public static boolean parseBoolean(String text) {
        if (text == null || text.length() != 4) {
            return false;
        }
        for (int i = 0; i < 4; i++) {
            if (Character.toLowerCase(text.charAt(i)) != "true".charAt(i)) {
                return false;
            }
        }
        return true;
    }
}
