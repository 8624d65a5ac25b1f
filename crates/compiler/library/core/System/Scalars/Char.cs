using Pila;

namespace System;

/// <summary>
/// Classes and casing cover ASCII only. Indexing a string yields bytes of UTF-8, and those from 0x80 up
/// must not pass for the Latin-1 characters with the same codes.
/// </summary>
public readonly struct Char : IEquatable<char>, IComparable<char>
{
    public const char MinValue = '\0';
    public const char MaxValue = '\uffff';

    public bool Equals(char obj) => this == obj;
    public override bool Equals(object obj) => Vm.Equal(this, obj);
    public override int GetHashCode() => this | this << 16;
    public int CompareTo(char value) => this - value;
    public override string ToString() => ToString(this);
    public static string ToString(char c) => Vm.ToText(Bytes.Encode(c));

    public static bool IsBetween(char c, char minInclusive, char maxInclusive) =>
        (uint)(c - minInclusive) <= (uint)(maxInclusive - minInclusive);

    public static bool IsAscii(char c) => c < 0x80;
    public static bool IsAsciiDigit(char c) => Vm.Within(c, '0', '9' + 1);
    public static bool IsAsciiLetterLower(char c) => Vm.Within(c, 'a', 'z' + 1);
    public static bool IsAsciiLetterUpper(char c) => Vm.Within(c, 'A', 'Z' + 1);
    public static bool IsAsciiLetter(char c) => Vm.Within(c | 0x20, 'a', 'z' + 1);
    public static bool IsAsciiLetterOrDigit(char c) => IsAsciiLetter(c) || IsAsciiDigit(c);
    public static bool IsAsciiHexDigit(char c) => IsAsciiDigit(c) || Vm.Within(c | 0x20, 'a', 'f' + 1);
    public static bool IsAsciiHexDigitLower(char c) => IsAsciiDigit(c) || Vm.Within(c, 'a', 'f' + 1);
    public static bool IsAsciiHexDigitUpper(char c) => IsAsciiDigit(c) || Vm.Within(c, 'A', 'F' + 1);

    public static bool IsDigit(char c) => IsAsciiDigit(c);
    public static bool IsNumber(char c) => IsAsciiDigit(c);
    public static bool IsLower(char c) => IsAsciiLetterLower(c);
    public static bool IsUpper(char c) => IsAsciiLetterUpper(c);
    public static bool IsLetter(char c) => IsAsciiLetter(c);
    public static bool IsLetterOrDigit(char c) => IsAsciiLetterOrDigit(c);
    public static bool IsWhiteSpace(char c) => c == ' ' || Vm.Within(c, '\t', '\r' + 1);
    public static bool IsSeparator(char c) => c == ' ';
    public static bool IsControl(char c) => c < ' ' || c == 0x7F;
    public static bool IsSymbol(char c) => c is '$' or '+' or '<' or '=' or '>' or '^' or '`' or '|' or '~';

    public static bool IsPunctuation(char c) =>
        Vm.Within(c, '!', '~' + 1) && !IsAsciiLetterOrDigit(c) && !IsSymbol(c);

    public static bool IsSurrogate(char c) => Vm.Within(c, 0xD800, 0xE000);
    public static bool IsHighSurrogate(char c) => Vm.Within(c, 0xD800, 0xDC00);
    public static bool IsLowSurrogate(char c) => Vm.Within(c, 0xDC00, 0xE000);

    /// <summary>.NET's gives a double. The compiler calls this where that is cast to an integer.</summary>
    public static int GetNumericValue(char c) => IsAsciiDigit(c) ? c - '0' : -1;

    public static char ToLower(char c) => IsAsciiLetterUpper(c) ? (char)(c ^ 0x20) : c;
    public static char ToUpper(char c) => IsAsciiLetterLower(c) ? (char)(c ^ 0x20) : c;
    public static char ToLowerInvariant(char c) => ToLower(c);
    public static char ToUpperInvariant(char c) => ToUpper(c);

    public static char Parse(string s)
    {
        Require.NotNull(s);
        if (!TryParse(s, out char result)) Require.ThrowMalformed();
        return result;
    }

    /// <summary>Accepts the UTF-8 of one char, which is one to three bytes.</summary>
    public static bool TryParse(string s, out char result)
    {
        result = '\0';
        if (s is null || s.Length is 0 or > 3) return false;
        int code = s.Length == 1 ? s[0] : s[0] & (s.Length == 2 ? 0x1F : 0x0F);
        for (int i = 1; i < s.Length; i++) code = code << 6 | s[i] & 0x3F;
        // Encoding it again rejects every malformed sequence.
        if (Bytes.Compare(Bytes.Encode((char)code), s) != 0) return false;
        result = (char)code;
        return true;
    }
}
