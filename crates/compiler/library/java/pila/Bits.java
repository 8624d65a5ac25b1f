package pila;

/** The bits of an int or a long, whose {@code width} is 32 or 64 on the JVM. */
public final class Bits {
    private Bits() {}

    /** As for {@code >>>}, a negative number is reduced to its width, and others keep all their bits. */
    public static long unsigned(long value, int width) {
        return value < 0 ? value & (1L << width) - 1 : value;
    }

    /** The low {@code width} bits, as a signed number. */
    public static long signed(long value, int width) {
        long half = 1L << width - 1;
        return (value + half & 2 * half - 1) - half;
    }

    public static int count(long value, int width) {
        int count = 0;
        for (long rest = unsigned(value, width); rest != 0; rest &= rest - 1) {
            count++;
        }
        return count;
    }

    /** The number of bits up to the highest one that is set. */
    public static int length(long value, int width) {
        int length = 0;
        for (long rest = unsigned(value, width); rest != 0; rest >>= 1) {
            length++;
        }
        return length;
    }

    public static int leadingZeros(long value, int width) {
        return Math.max(width - length(value, width), 0);
    }

    public static int trailingZeros(long value, int width) {
        return value == 0 ? width : length(value ^ value - 1, width) - 1;
    }

    public static long highest(long value, int width) {
        return value < 0 ? -1L << width - 1 : 1L << length(value, width) >> 1;
    }

    /** Negating the least number of a width overflows on the JVM, so its lowest bit stays negative. */
    public static long lowest(long value, int width) {
        return value == -1L << width - 1 ? value : value & -value;
    }

    public static long rotateLeft(long value, int distance, int width) {
        long bits = value & (1L << width) - 1;
        int left = distance & width - 1;
        return signed(bits << left | bits >> width - left, width);
    }

    public static long reverseBytes(long value, int width) {
        long reversed = 0;
        for (int shift = 0; shift < width; shift += 8) {
            reversed = reversed << 8 | value >> shift & 0xff;
        }
        return signed(reversed, width);
    }
}
