package pila;

/** Between Java's chars and the bytes that a string is here. */
public final class Utf8 {
    private Utf8() {}

    /** The char's bytes, unconverted. An Integer from 1 to 127 already is its one byte. */
    public static Object encode(int code) {
        return code > 0 && code < 0x80 ? (Object) code : encodeAny(code);
    }

    /** Packs the bytes into an Integer, below a 1 that stops them from being shortened. */
    private static byte[] encodeAny(int code) {
        // Half of a surrogate pair has no UTF-8, and Java writes a question mark for it.
        if (code >= 0xD800 && code < 0xE000) {
            code = '?';
        }
        if (code < 0x80) {
            return Vm.left(0x1_00 | code, 1);
        }
        if (code < 0x800) {
            return Vm.left(0x1_80_C0 | (code & 0x3F) << 8 | code >> 6, 2);
        }
        return Vm.left(0x1_80_80_E0 | (code & 0x3F) << 16 | (code & 0xFC0) << 2 | code >> 12, 3);
    }

    /** Java's hash, which is over UTF-16. javac puts the hashes of a switch's labels in the bytecode. */
    public static int hash(String text) {
        int hash = 0;
        for (int at = 0; at < text.length(); ) {
            int code = text.charAt(at++);
            if (code >= 0xC0) {
                int following = code < 0xE0 ? 1 : code < 0xF0 ? 2 : 3;
                code &= 0x3F >> following;
                for (; following > 0 && at < text.length(); following--) {
                    code = code << 6 | text.charAt(at++) & 0x3F;
                }
                if (code >= 0x10000) {
                    hash = hash * 31 + 0xD800 + (code - 0x10000 >> 10);
                    code = 0xDC00 | code & 0x3FF;
                }
            }
            hash = (int) Bits.signed(hash * 31L + code, 32);
        }
        return hash;
    }

    /** Whether a byte is other than the first of its character. */
    public static boolean isContinuation(int unit) {
        return (unit & 0xC0) == 0x80;
    }
}
