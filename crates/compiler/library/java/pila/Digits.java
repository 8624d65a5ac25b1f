package pila;

/** Numbers as text. StdLib's atoi cannot serve, as it faults on other text where Java throws. */
public final class Digits {
    private Digits() {}

    public static int parse(String text, int radix) {
        if (!isRadix(radix)) {
            throw malformed();
        }
        return parseDigits(text, radix);
    }

    public static int parse(String text) {
        return parseDigits(text, 10);
    }

    private static int parseDigits(String text, int radix) {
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
            char symbol = text.charAt(at);
            int digit = radix == 10 ? symbol - '0' : Character.getNumericValue(symbol);
            if (digit < 0 || digit >= radix) {
                throw malformed();
            }
            value = value * radix + sign * digit;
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

    public static boolean isRadix(int radix) {
        return radix >= 2 && radix <= 36;
    }

    /** As on the JVM, a radix that is out of range counts as 10. */
    public static String format(long value, int radix) {
        int base = isRadix(radix) ? radix : 10;
        Object digits = "";
        long rest = value;
        do {
            int digit = (int) Math.abs(rest % base);
            digits = Vm.cat(Vm.slice("0123456789abcdefghijklmnopqrstuvwxyz", digit, 1), digits);
            rest /= base;
        } while (rest != 0);
        return Vm.toText(value < 0 ? Vm.cat("-", digits) : digits);
    }

    private static NumberFormatException malformed() {
        return new NumberFormatException("malformed number");
    }
}
