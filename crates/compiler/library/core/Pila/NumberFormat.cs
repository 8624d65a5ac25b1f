using System.Numerics;
using System.Runtime.CompilerServices;

namespace Pila;

/// <summary>
/// The format specifiers B, D, F, G, N and X with up to two digits of precision, and those of zeros alone.
/// The compiler refuses any other that is a literal.
/// </summary>
internal static class NumberFormat
{
    /// <summary>Inlined, so that a literal format leaves only the code that it needs.</summary>
    /// <param name="bits">The width of the number's type, or 0 for a BigInteger.</param>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static string Text(BigInteger value, string format, BigInteger bits)
    {
        if (format is null || Vm.Size(format) == 0) return Digits.Format(value);
        char kind = Vm.ByteAt(format, 0);
        if (kind == '0') return WithZeros(value, format);
        BigInteger size = Vm.Size(format), precision = 0;
        if (size > 3) Refuse();
        if (size > 1) precision = Digit(format, 1);
        if (size > 2) precision = precision * 10 + Digit(format, 2);
        if (kind is 'D' or 'd') return Decimal(value, precision);
        if (kind is 'X' or 'x') return TwosComplement(value, precision, bits, 4, kind - ('X' - 'A'));
        if (kind is 'B' or 'b') return TwosComplement(value, precision, bits, 1, 0);
        if (kind is 'N' or 'n') return Fixed(value, size == 1 ? 2 : precision, ",");
        if (kind is 'F' or 'f') return Fixed(value, size == 1 ? 2 : precision, "");
        if (kind is not ('G' or 'g') || size > 1) Refuse();
        return Digits.Format(value);
    }

    /// <summary>For a hole of an interpolated string. Strings, chars and Booleans ignore a format.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static string OfValue<T>(T value, string format)
    {
        if (!Known.IsNumber<T>()) return Values.Text(value);
        return Text(Vm.As<T, BigInteger>(value), format, Known.Bits<T>());
    }

    /// <summary>For a hole of String.Format, where a number has lost its type.</summary>
    public static string OfItem(object item, string format)
    {
        if (Known.IsLegacy()) Refuse();
        else if (item is BigInteger) return OfNumber((BigInteger)item, format);
        return Values.Text(item);
    }

    private static string OfNumber(BigInteger value, string format)
    {
        if (value < 0 && Vm.Size(format) != 0 && (Vm.ByteAt(format, 0) | 0x20) is 'x' or 'b')
            Vm.Abort("a negative number's digits depend on its type");
        // Any fixed width gives the same digits for the numbers that are left.
        return Text(value, format, 64);
    }

    public static byte[] Aligned(object bytes, BigInteger alignment)
    {
        object padding = Bytes.Repeat(" ", BigInteger.Abs(alignment) - Vm.Size(bytes));
        return alignment < 0 ? Vm.Cat(bytes, padding) : Vm.Cat(padding, bytes);
    }

    /// <summary>.NET would accept most of these, so an exception that can be caught would be a wrong answer.</summary>
    private static void Refuse() => Vm.Abort("unsupported format");

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static BigInteger Digit(string format, BigInteger at)
    {
        if (!char.IsAsciiDigit(Vm.ByteAt(format, at))) Refuse();
        return (BigInteger)Vm.ByteAt(format, at) - '0';
    }

    private static string WithZeros(BigInteger value, string format)
    {
        if (Bytes.Compare(format, Bytes.Repeat("0", Vm.Size(format))) != 0) Refuse();
        return Decimal(value, Vm.Size(format));
    }

    private static string Decimal(BigInteger value, BigInteger leastDigits)
    {
        string digits = Digits.Format(BigInteger.Abs(value));
        byte[] padded = Vm.Cat(Bytes.Repeat("0", leastDigits - Vm.Size(digits)), digits);
        return Vm.ToText(value < 0 ? Vm.Cat("-", padded) : padded);
    }

    private static string Fixed(BigInteger value, BigInteger decimals, string separator)
    {
        object text = decimals == 0 ? "" : Vm.Cat(".", Bytes.Repeat("0", decimals));
        BigInteger rest = BigInteger.Abs(value);
        for (; rest >= 1000; rest /= 1000) text = Vm.Cat(Vm.Cat(separator, Decimal(rest % 1000, 3)), text);
        return Vm.ToText(Vm.Cat(Digits.Format(value < 0 ? -rest : rest), text));
    }

    /// <summary>A BigInteger has as many digits as it takes for the top bit to be its sign.</summary>
    private static string TwosComplement(
        BigInteger value, BigInteger leastDigits, BigInteger bits, int bitsInDigit, BigInteger letterForTen)
    {
        BigInteger rest = value < 0 && bits != 0 ? value + (BigInteger.One << Vm.AsInt(bits)) : value;
        object text = "";
        while (true)
        {
            BigInteger digit = rest & ((BigInteger.One << bitsInDigit) - 1);
            rest >>= bitsInDigit;
            // The code of a digit, as an Integer, is that one byte.
            text = Vm.Cat(digit < 10 ? digit + '0' : digit - 10 + letterForTen, text);
            BigInteger sign = bits == 0 ? -(digit >> (bitsInDigit - 1)) : 0;
            if (rest == sign && Vm.Size(text) >= leastDigits) return Vm.ToText(text);
        }
    }
}
