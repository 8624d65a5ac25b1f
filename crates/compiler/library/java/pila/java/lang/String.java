package pila.java.lang;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import io.neow3j.devpack.constants.StackItemType;
import io.neow3j.devpack.contracts.StdLib;
import java.lang.Object;
import java.lang.StringIndexOutOfBoundsException;
import pila.Items;
import pila.Utf8;
import pila.Vm;

/** A ByteString of UTF-8: lengths and indexes count bytes. */
public final class String {
    @Instruction
    public String(java.lang.String original) {}

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BYTE_STRING)
    public String(byte[] bytes) {}

    /** How {@code +} reads a string. On Legacy the empty string is null, and must stay empty. */
    public static java.lang.String orNull(java.lang.String text) {
        return !Items.isLegacy() && text == null ? "null" : text;
    }

    public static java.lang.String valueOf(int value) {
        return new StdLib().itoa(value, 10);
    }

    public static java.lang.String valueOf(long value) {
        return valueOf((int) value);
    }

    public static java.lang.String valueOf(char value) {
        return Vm.toText(Utf8.encode(value));
    }

    public static java.lang.String valueOf(boolean value) {
        return value ? "true" : "false";
    }

    /** How {@code +} reads a box whose item does not show its type. */
    public static java.lang.String ofBox(java.lang.Character value) {
        return value == null ? "null" : valueOf(value.charValue());
    }

    public static java.lang.String ofBox(java.lang.Boolean value) {
        return !Items.isLegacy() && value == null ? "null" : valueOf(value.booleanValue());
    }

    public static java.lang.String valueOf(Object value) {
        return orNull(value == null ? null : value.toString());
    }

    @Instruction(opcode = OpCode.SIZE)
    public native int length();

    @Instruction(opcode = OpCode.PICKITEM)
    public native char charAt(int index);

    @Instruction(opcode = OpCode.CONVERT, operand = StackItemType.BUFFER)
    public native byte[] getBytes();

    public boolean isEmpty() {
        return length() == 0;
    }

    public boolean equals(Object other) {
        return Vm.equal(this, other);
    }

    public int hashCode() {
        return Utf8.hash(toString());
    }

    public java.lang.String toString() {
        return Vm.asString(this);
    }

    public int compareTo(java.lang.String other) {
        int common = Math.min(length(), other.length());
        for (int i = 0; i < common; i++) {
            if (charAt(i) != other.charAt(i)) {
                return charAt(i) - other.charAt(i);
            }
        }
        return length() - other.length();
    }

    public java.lang.String concat(java.lang.String other) {
        return Vm.toText(Vm.cat(this, other));
    }

    public java.lang.String substring(int begin) {
        return substring(begin, length());
    }

    public java.lang.String substring(int begin, int end) {
        if (begin < 0 || begin > end || end > length()) {
            throw new StringIndexOutOfBoundsException("out of range");
        }
        return Vm.toText(Vm.slice(this, begin, end - begin));
    }

    public java.lang.String trim() {
        int begin = 0;
        int end = length();
        while (begin < end && charAt(begin) <= ' ') {
            begin++;
        }
        while (begin < end && charAt(end - 1) <= ' ') {
            end--;
        }
        return substring(begin, end);
    }

    public boolean startsWith(java.lang.String prefix) {
        return startsWith(prefix, 0);
    }

    public boolean endsWith(java.lang.String suffix) {
        return startsWith(suffix, length() - suffix.length());
    }

    public boolean startsWith(java.lang.String prefix, int offset) {
        if (offset < 0 || offset + prefix.length() > length()) {
            return false;
        }
        for (int i = 0; i < prefix.length(); i++) {
            if (charAt(offset + i) != prefix.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    public boolean contains(CharSequence part) {
        return indexOf(Vm.asString(part)) >= 0;
    }

    public int indexOf(int c) {
        return indexOf(c, 0);
    }

    public int indexOf(int c, int from) {
        return indexOf(Vm.asString(Utf8.encode(c)), from);
    }

    public int indexOf(java.lang.String part) {
        return indexOf(part, 0);
    }

    public int indexOf(java.lang.String part, int from) {
        int start = Math.max(from, 0);
        if (part.isEmpty()) {
            return Math.min(start, length());
        }
        char first = part.charAt(0);
        for (int at = start; at < length(); at++) {
            if (charAt(at) == first && startsWith(part, at)) {
                return at;
            }
        }
        return -1;
    }

    public int lastIndexOf(int c) {
        return lastIndexOf(Vm.asString(Utf8.encode(c)));
    }

    public int lastIndexOf(java.lang.String part) {
        int at = length() - part.length();
        while (at >= 0 && !startsWith(part, at)) {
            at--;
        }
        return Math.max(at, -1);
    }

    public java.lang.String repeat(int count) {
        if (count < 0) {
            throw new java.lang.IllegalArgumentException("count is negative");
        }
        Object bytes = "";
        for (int i = 0; i < count; i++) {
            bytes = Vm.cat(bytes, this);
        }
        return Vm.toText(bytes);
    }

    public java.lang.String replace(char old, char replacement) {
        return replace(valueOf(old), valueOf(replacement));
    }

    public java.lang.String replace(CharSequence target, CharSequence replacement) {
        java.lang.String old = valueOf(target);
        java.lang.String inserted = valueOf(replacement);
        Object bytes = "";
        int copied = 0;
        int at = 0;
        while (at <= length()) {
            // The empty string is found before each character, and not between its bytes.
            boolean isBoundary = at == length() || !Utf8.isContinuation(charAt(at));
            if (isBoundary && startsWith(old, at)) {
                bytes = Vm.cat(Vm.cat(bytes, Vm.slice(this, copied, at - copied)), inserted);
                copied = at + old.length();
                at = Math.max(copied, at + 1);
            } else {
                at++;
            }
        }
        return Vm.toText(Vm.cat(bytes, Vm.slice(this, copied, length() - copied)));
    }

    public java.lang.String toLowerCase() {
        return withCaseFlipped('A', 'Z');
    }

    public java.lang.String toUpperCase() {
        return withCaseFlipped('a', 'z');
    }

    public boolean equalsIgnoreCase(java.lang.String other) {
        return Vm.equal(this, other) || other != null && Vm.equal(toLowerCase(), other.toLowerCase());
    }

    private java.lang.String withCaseFlipped(char first, char last) {
        Object bytes = "";
        for (int at = 0; at < length(); at++) {
            char c = charAt(at);
            bytes = c >= first && c <= last ? Vm.cat(bytes, c ^ 0x20) : Vm.cat(bytes, Vm.slice(this, at, 1));
        }
        return Vm.toText(bytes);
    }

    public char[] toCharArray() {
        char[] chars = new char[length()];
        for (int at = 0; at < chars.length; at++) {
            chars[at] = charAt(at);
        }
        return chars;
    }

    public static java.lang.String valueOf(char[] chars) {
        Object bytes = "";
        for (char c : chars) {
            bytes = Vm.cat(bytes, Utf8.encode(c));
        }
        return Vm.toText(bytes);
    }

    public static java.lang.String join(CharSequence delimiter, CharSequence... parts) {
        Object bytes = "";
        for (int i = 0; i < parts.length; i++) {
            bytes = Vm.cat(i == 0 ? bytes : Vm.cat(bytes, valueOf(delimiter)), valueOf(parts[i]));
        }
        return Vm.toText(bytes);
    }
}
