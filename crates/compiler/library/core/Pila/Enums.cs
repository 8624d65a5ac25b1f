using System;
using System.Numerics;

namespace Pila;

/// <summary>Lookups in an enum's names and its values, which are parallel arrays.</summary>
internal static class Enums
{
    /// <summary>Null if no member has the value.</summary>
    public static string NameOf(string[] names, object values, BigInteger value)
    {
        for (int i = 0; i < names.Length; i++)
            if ((BigInteger)Vm.ItemAt(values, i) == value) return names[i];
        return null;
    }

    /// <summary>Takes the largest members first, so that a combination is preferred to its parts.</summary>
    public static string FlagsText(string[] names, object values, BigInteger value)
    {
        if (value == 0) return NameOf(names, values, value) ?? "0";
        object text = null;
        BigInteger rest = value;
        for (int i = names.Length - 1; i >= 0; i--)
        {
            var flag = (BigInteger)Vm.ItemAt(values, i);
            if (flag == 0 || (rest & flag) != flag) continue;
            rest &= ~flag;
            text = text is null ? names[i] : Vm.Cat(Vm.Cat(names[i], ", "), text);
        }
        return rest == 0 ? Vm.ToText(text) : Digits.Format(value);
    }

    public static BigInteger Parse(string[] names, object values, string text, bool ignoreCase)
    {
        Require.NotNull(text);
        if (TryParse(names, values, text, ignoreCase, out BigInteger value)) return value;
        if (Digits.IsNumber(text)) Runtime.Overflow();
        throw new ArgumentException("no such member of the enum");
    }

    /// <summary>Reads a number, or names with commas between them. A failure leaves zero.</summary>
    public static bool TryParse(
        string[] names, object values, string text, bool ignoreCase, out BigInteger value)
    {
        value = 0;
        if (text is null) return false;
        BigInteger result = 0;
        if (Digits.IsNumber(text))
        {
            result = Digits.Read(text, isBounded: true);
            if (!Admits(values, result)) return false;
        }
        else
        {
            foreach (string name in text.Split(','))
            {
                int index = IndexOf(names, name.Trim(), ignoreCase);
                if (index < 0) return false;
                result |= (BigInteger)Vm.ItemAt(values, index);
            }
        }
        value = result;
        return true;
    }

    /// <summary>The underlying type is unknown: it is taken for int, unless a member is too wide.</summary>
    private static bool Admits(object values, BigInteger number)
    {
        foreach (BigInteger member in (BigInteger[])values)
            if (!Integers.Fits<int>(member)) return number >= long.MinValue && number <= ulong.MaxValue;
        return Integers.Fits<int>(number);
    }

    private static int IndexOf(string[] names, string name, bool ignoreCase)
    {
        if (ignoreCase) name = name.ToLower();
        for (int i = 0; i < names.Length; i++)
            if ((ignoreCase ? names[i].ToLower() : names[i]) == name) return i;
        return -1;
    }
}
