package pila;

/** Reads decimal text. StdLib's atoi cannot serve, as it faults on other text where Java throws. */
public final class Digits {
    private Digits() {}

    public static int parse(String text) {
        if (text == null || text.isEmpty()) {
            throw malformed();
        }
        int sign = text.charAt(0) == '-' ? -1 : 1;
        int start = sign < 0 || text.charAt(0) == '+' ? 1 : 0;
        if (start == text.length()) {
            throw malformed();
        }
        int value = 0;
        for (int at = start; at < text.length(); at++) {
            char digit = text.charAt(at);
            if (!Character.isDigit(digit)) {
                throw malformed();
            }
            value = value * 10 + sign * (digit - '0');
        }
        return value;
    }

    public static int parseWithin(String text, int min, int max) {
        int value = parse(text);
        if (value < min || value > max) {
            throw malformed();
        }
        return value;
    }

    private static NumberFormatException malformed() {
        return new NumberFormatException("malformed number");
    }
}
