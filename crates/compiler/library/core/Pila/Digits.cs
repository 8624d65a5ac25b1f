using System.Numerics;

namespace Pila;

/// <summary>Integers to decimal text and back.</summary>
internal static class Digits
{
    public static string Format(BigInteger value)
    {
        if (Known.IsLegacy()) return FormatWithoutNative(value);
        return StdLib.Itoa(value);
    }

    private static string FormatWithoutNative(BigInteger value)
    {
        object text = "";
        BigInteger rest = value;
        do
        {
            // The code of a digit, as an Integer, is that one byte.
            text = Vm.Cat(BigInteger.Abs(rest % 10) + '0', text);
            rest /= 10;
        } while (rest != 0);
        return Vm.ToText(value < 0 ? Vm.Cat("-", text) : text);
    }

    /// <summary>
    /// Whether the text is an optional sign and digits, perhaps amid white space and before NULs.
    /// StdLib's atoi cannot serve, as it faults on other text where .NET throws.
    /// </summary>
    public static bool IsNumber(string text)
    {
        if (text is null) return false;
        BigInteger size = Vm.Size(text), at = 0;
        while (at < size && char.IsWhiteSpace(Vm.ByteAt(text, at))) at++;
        if (at < size && Vm.ByteAt(text, at) is '+' or '-') at++;
        BigInteger firstDigit = at;
        while (at < size && char.IsAsciiDigit(Vm.ByteAt(text, at))) at++;
        if (at == firstDigit) return false;
        while (at < size && char.IsWhiteSpace(Vm.ByteAt(text, at))) at++;
        while (at < size && Vm.ByteAt(text, at) == '\0') at++;
        return at == size;
    }

    public static void RequireNumber(string text)
    {
        Require.NotNull(text);
        if (!IsNumber(text)) Require.ThrowMalformed();
    }

    /// <summary>
    /// The value of text that <see cref="IsNumber"/> accepts. A bounded read stops once past 64 bits, so
    /// that long text is reported as an overflow before it can fault the VM.
    /// </summary>
    public static BigInteger Read(string text, bool isBounded)
    {
        BigInteger value = 0, sign = 1;
        foreach (char c in text)
        {
            if (c == '-') sign = -1;
            if (!char.IsAsciiDigit(c)) continue;
            value = value * 10 + sign * ((BigInteger)c - '0');
            if (isBounded && BigInteger.Abs(value) >> 64 != 0) break;
        }
        return value;
    }
}
