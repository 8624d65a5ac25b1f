package pila.java.lang;

import java.lang.Object;
import java.lang.String;
import pila.Utf8;
import pila.Vm;

public final class StringBuilder {
    /** Null before the first piece, which saves a CAT; then unconverted until it is read. */
    private Object bytes;

    public StringBuilder() {}

    public StringBuilder(int capacity) {}

    public StringBuilder(String text) {
        bytes = text;
    }

    public StringBuilder append(String text) {
        return appendBytes(pila.java.lang.String.orNull(text));
    }

    public StringBuilder append(char c) {
        return appendBytes(Utf8.encode(c));
    }

    public StringBuilder append(int value) {
        return appendBytes(String.valueOf(value));
    }

    public StringBuilder append(long value) {
        return appendBytes(String.valueOf(value));
    }

    public StringBuilder append(boolean value) {
        return appendBytes(String.valueOf(value));
    }

    public StringBuilder append(Object value) {
        return appendBytes(String.valueOf(value));
    }

    public StringBuilder append(CharSequence value) {
        return append((Object) value);
    }

    public StringBuilder insert(int offset, String text) {
        String old = toString();
        Object start = Vm.cat(old.substring(0, offset), pila.java.lang.String.orNull(text));
        bytes = Vm.cat(start, old.substring(offset));
        return this;
    }

    public StringBuilder insert(int offset, char c) {
        return insert(offset, String.valueOf(c));
    }

    public StringBuilder insert(int offset, int value) {
        return insert(offset, String.valueOf(value));
    }

    /** Each character keeps the order of its own bytes. */
    public StringBuilder reverse() {
        String old = toString();
        bytes = null;
        int end = old.length();
        for (int start = end - 1; start >= 0; start--) {
            if (start == 0 || !Utf8.isContinuation(old.charAt(start))) {
                appendBytes(Vm.slice(old, start, end - start));
                end = start;
            }
        }
        return this;
    }

    public int length() {
        return bytes == null ? 0 : Vm.size(bytes);
    }

    public char charAt(int index) {
        return Vm.asString(bytes == null ? "" : bytes).charAt(index);
    }

    public String toString() {
        return bytes == null ? "" : Vm.toText(bytes);
    }

    private StringBuilder appendBytes(Object more) {
        bytes = bytes == null ? more : Vm.cat(bytes, more);
        return this;
    }
}
