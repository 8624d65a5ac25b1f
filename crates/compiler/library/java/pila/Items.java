package pila;

import io.neow3j.devpack.Helper;
import io.neow3j.devpack.Map;

/** Tests and conversions that several of the library's classes share. */
public final class Items {
    private Items() {}

    /** As with neow3j, null aborts, so that an absent key never passes for a number. */
    public static int toInt(Object bytes) {
        if (!isLegacy() && bytes == null) {
            Helper.abort();
        }
        return Vm.toInteger(bytes);
    }

    /** Null, as storage gives for an absent key, is false. */
    public static boolean toBooleanOrFalse(Object bytes) {
        return Vm.isFalse(Vm.isFalse(bytes));
    }

    public static Boolean toStoredBoolean(Object bytes) {
        return toBooleanOrFalse(bytes);
    }

    /** In these releases an absent key stays null. */
    @Before(value = "3.19.2", name = "toStoredBoolean")
    public static Boolean toBooleanOrNull(Object bytes) {
        return Vm.toBoolean(bytes);
    }

    /** Null, as storage gives for an absent key, is zero. */
    public static int toIntOrZero(Object bytes) {
        return bytes == null ? 0 : Vm.toInteger(bytes);
    }

    /** Only there is the empty string null. javac would decide a test of the bare literal itself. */
    public static boolean isLegacy() {
        return Vm.asString("") == null;
    }

    /** Legacy's EQUAL compares bytes, and there a zero has one byte or none. */
    public static boolean sameNumber(Object left, Object right) {
        return isLegacy() && isLegacyZero(left) ? isLegacyZero(right) : Vm.equal(left, right);
    }

    private static boolean isLegacyZero(Object item) {
        return item == null || Vm.equal(item, "\0");
    }

    public static boolean isBytesOfSize(Object item, int size) {
        return isBytes(item) && Vm.size(item) == size;
    }

    /** Equality by value at every depth. EQUAL compares Arrays, Maps and Buffers by identity. */
    public static boolean sameContents(Object left, Object right) {
        if (Vm.equal(left, right)) {
            return true;
        }
        if (isBytes(left) && isBytes(right)) {
            return Vm.equal(Vm.toText(left), Vm.toText(right));
        }
        if (Vm.isMap(left) && Vm.isMap(right)) {
            Map<?, ?> leftMap = (Map<?, ?>) left;
            Map<?, ?> rightMap = (Map<?, ?>) right;
            return sameElements(leftMap.keys(), rightMap.keys())
                    && sameElements(leftMap.values(), rightMap.values());
        }
        return isSequence(left) && isSequence(right) && sameElements((Object[]) left, (Object[]) right);
    }

    private static boolean sameElements(Object[] left, Object[] right) {
        if (left.length != right.length) {
            return false;
        }
        for (int i = 0; i < left.length; i++) {
            if (!sameContents(left[i], right[i])) {
                return false;
            }
        }
        return true;
    }

    private static boolean isBytes(Object item) {
        return item instanceof String || item instanceof byte[];
    }

    private static boolean isSequence(Object item) {
        return item instanceof Object[] || Vm.isStruct(item);
    }
}
