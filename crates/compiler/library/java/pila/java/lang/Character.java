package pila.java.lang;

import io.neow3j.devpack.annotations.Instruction;
import java.lang.Object;
import java.lang.String;
import pila.Digits;
import pila.Items;

/** The bare item: boxing emits nothing. */
public final class Character {
    @Instruction
    public Character(char value) {}

    @Instruction
    public static native Character valueOf(char value);

    @Instruction
    public native char charValue();

    public boolean equals(Object other) {
        return Items.sameNumber(this, other);
    }

    public int hashCode() {
        return charValue();
    }

    public String toString() {
        return toString(charValue());
    }

    public static String toString(char value) {
        return String.valueOf(value);
    }

    public int compareTo(Character other) {
        return compare(charValue(), other.charValue());
    }

    public static int compare(char x, char y) {
        return x - y;
    }

    // Classes and casing cover ASCII only, because charAt yields bytes of UTF-8.

    public static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }

    public static boolean isLowerCase(char c) {
        return c >= 'a' && c <= 'z';
    }

    public static boolean isUpperCase(char c) {
        return c >= 'A' && c <= 'Z';
    }

    public static boolean isLetter(char c) {
        return isLowerCase(c) || isUpperCase(c);
    }

    public static boolean isLetterOrDigit(char c) {
        return isLetter(c) || isDigit(c);
    }

    public static boolean isWhitespace(char c) {
        return c >= '\t' && c <= '\r' || c >= 0x1C && c <= ' ';
    }

    public static char toLowerCase(char c) {
        return isUpperCase(c) ? (char) (c ^ 0x20) : c;
    }

    public static char toUpperCase(char c) {
        return isLowerCase(c) ? (char) (c ^ 0x20) : c;
    }

    public static int getNumericValue(char c) {
        return isDigit(c) ? c - '0' : isLetter(c) ? (c | 0x20) - 'a' + 10 : -1;
    }

    public static int digit(char c, int radix) {
        int value = getNumericValue(c);
        return Digits.isRadix(radix) && value < radix ? value : -1;
    }

    public static char forDigit(int digit, int radix) {
        if (!Digits.isRadix(radix) || digit < 0 || digit >= radix) {
            return 0;
        }
        return (char) (digit < 10 ? '0' + digit : 'a' + digit - 10);
    }
}
