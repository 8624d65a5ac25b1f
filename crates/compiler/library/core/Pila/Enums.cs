using System;
using System.Numerics;

namespace Pila;

/// <summary>An enum's names and values, which are parallel arrays, and the bounds of its underlying type.</summary>
internal readonly struct EnumInfo(string[] names, object values, BigInteger min, BigInteger max)
{
    public readonly string[] Names = names;
    public readonly object Values = values;
    public readonly BigInteger Min = min, Max = max;
}

/// <summary>Lookups in an enum's names and its values, which are parallel arrays.</summary>
internal static class Enums
{
    /// <summary>Without members unless T is an enum.</summary>
    public static EnumInfo Of<T>()
    {
        if (!Known.IsEnum<T>()) return new(Known.EnumNames<T>(), Known.EnumValues<T>(), 0, 0);
        return new(Known.EnumNames<T>(), Known.EnumValues<T>(), Known.MinValue<T>(), Known.MaxValue<T>());
    }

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

    public static BigInteger Parse(EnumInfo type, string text, bool ignoreCase)
    {
        Require.NotNull(text);
        if (TryParse(type, text, ignoreCase, out BigInteger value)) return value;
        if (Digits.IsNumber(text)) Runtime.Overflow();
        throw new ArgumentException("no such member of the enum");
    }

    /// <summary>Reads a number, or names with commas between them. A failure leaves zero.</summary>
    public static bool TryParse(EnumInfo type, string text, bool ignoreCase, out BigInteger value)
    {
        value = 0;
        if (text is null) return false;
        BigInteger result = 0;
        if (Digits.IsNumber(text))
        {
            result = Digits.Read(text, isBounded: true);
            if (result < type.Min || result > type.Max) return false;
        }
        else
        {
            foreach (string name in text.Split(','))
            {
                int index = IndexOf(type.Names, name.Trim(), ignoreCase);
                if (index < 0) return false;
                result |= (BigInteger)Vm.ItemAt(type.Values, index);
            }
        }
        value = result;
        return true;
    }

    private static int IndexOf(string[] names, string name, bool ignoreCase)
    {
        if (ignoreCase) name = name.ToLower();
        for (int i = 0; i < names.Length; i++)
            if ((ignoreCase ? names[i].ToLower() : names[i]) == name) return i;
        return -1;
    }
}
