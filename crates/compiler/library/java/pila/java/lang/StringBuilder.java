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
