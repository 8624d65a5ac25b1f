using Pila;

namespace System;

public readonly struct Boolean : IEquatable<bool>, IComparable<bool>
{
    public bool Equals(bool obj) => this == obj;
    public override bool Equals(object obj) => Vm.Equal(this, obj);
    public override int GetHashCode() => this ? 1 : 0;
    public int CompareTo(bool value) => GetHashCode() - value.GetHashCode();
    public override string ToString() => this ? "True" : "False";

    public static bool Parse(string value)
    {
        Require.NotNull(value);
        if (!TryParse(value, out bool result)) Require.ThrowMalformed();
        return result;
    }

    public static bool TryParse(string value, out bool result)
    {
        result = Spells(value, "true");
        return result || Spells(value, "false");
    }

    /// <summary>Whether the text is the lower-case word in any case, amid white space or NULs.</summary>
    private static bool Spells(string text, string word)
    {
        if (text is null) return false;
        int matched = 0;
        foreach (char c in text)
        {
            bool isOutsideWord = matched == 0 || matched == word.Length;
            if (isOutsideWord && (c == '\0' || char.IsWhiteSpace(c))) continue;
            if (matched == word.Length || char.ToLower(c) != word[matched]) return false;
            matched++;
        }
        return matched == word.Length;
    }
}
