package pila.java.util;

import pila.Runtime;
import pila.Vm;

public final class Arrays {
    private Arrays() {}

    public static boolean equals(byte[] a, byte[] b) {
        return Vm.equal(Vm.toText(a), Vm.toText(b));
    }

    public static boolean equals(int[] a, int[] b) {
        if (a == null || b == null || a.length != b.length) {
            return a == b;
        }
        for (int i = 0; i < a.length; i++) {
            if (a[i] != b[i]) {
                return false;
            }
        }
        return true;
    }

    public static byte[] copyOf(byte[] original, int length) {
        if (length < 0) {
            Runtime.negativeLength();
        }
        return copyOfRange(original, 0, length);
    }

    public static byte[] copyOfRange(byte[] original, int from, int to) {
        int count = available(original.length, from, to);
        return Vm.cat(Vm.slice(original, from, count), new byte[to - from - count]);
    }

    public static int[] copyOf(int[] original, int length) {
        if (length < 0) {
            Runtime.negativeLength();
        }
        return copyOfRange(original, 0, length);
    }

    public static int[] copyOfRange(int[] original, int from, int to) {
        int count = available(original.length, from, to);
        int[] copy = new int[to - from];
        for (int i = 0; i < count; i++) {
            copy[i] = original[from + i];
        }
        return copy;
    }

    public static void fill(byte[] array, byte value) {
        for (int i = 0; i < array.length; i++) {
            array[i] = value;
        }
    }

    public static void fill(int[] array, int value) {
        for (int i = 0; i < array.length; i++) {
            array[i] = value;
        }
    }

    /** How many elements of a range an array has. The rest of a copy stays zero. */
    private static int available(int length, int from, int to) {
        if (from > to) {
            throw new IllegalArgumentException("the range ends before it starts");
        }
        if (from < 0 || from > length) {
            Runtime.outOfRange();
        }
        return Math.min(to, length) - from;
    }
}
