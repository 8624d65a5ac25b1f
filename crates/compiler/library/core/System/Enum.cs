using System.Numerics;
using Pila;

namespace System;

public abstract class Enum : ValueType
{
    private BigInteger Number => (BigInteger)(object)this;

    public bool HasFlag(Enum flag) => (Number & flag.Number) == flag.Number;

    public static string GetName(Type enumType, object value) =>
        Enums.NameOf(enumType.enumInfo.Names, enumType.enumInfo.Values, (BigInteger)value);

    public static string GetName<TEnum>(TEnum value) =>
        Enums.NameOf(Known.EnumNames<TEnum>(), Known.EnumValues<TEnum>(), Integers.Widened(value));

    public static string[] GetNames(Type enumType) => (string[])enumType.enumInfo.Names.Clone();
    public static string[] GetNames<TEnum>() => Known.EnumNames<TEnum>();

    public static Array GetValues(Type enumType)
    {
        var numbers = (BigInteger[])enumType.enumInfo.Values;
        var boxes = new object[numbers.Length];
        for (int i = 0; i < boxes.Length; i++) boxes[i] = Known.BoxEnum(numbers[i]);
        return boxes;
    }

    public static TEnum[] GetValues<TEnum>() => Known.EnumValues<TEnum>();

    public static bool IsDefined<TEnum>(TEnum value) => GetName(value) is not null;

    public static bool IsDefined(Type enumType, object value)
    {
        Require.NotNull(value);
        if (value is string) return Array.IndexOf(enumType.enumInfo.Names, (string)value) >= 0;
        return GetName(enumType, value) is not null;
    }

    public static object Parse(Type enumType, string value) => Parse(enumType, value, false);

    public static object Parse(Type enumType, string value, bool ignoreCase) =>
        Known.BoxEnum(Enums.Parse(enumType.enumInfo, value, ignoreCase));

    public static TEnum Parse<TEnum>(string value) => Parse<TEnum>(value, false);

    public static TEnum Parse<TEnum>(string value, bool ignoreCase) => Vm.As<BigInteger, TEnum>(
        Enums.Parse(Enums.Of<TEnum>(), value, ignoreCase));

    public static bool TryParse(Type enumType, string value, out object result) =>
        TryParse(enumType, value, false, out result);

    public static bool TryParse(Type enumType, string value, bool ignoreCase, out object result)
    {
        bool isMember = Enums.TryParse(enumType.enumInfo, value, ignoreCase, out BigInteger number);
        result = isMember ? Known.BoxEnum(number) : null;
        return isMember;
    }

    public static bool TryParse<TEnum>(string value, out TEnum result) => TryParse(value, false, out result);

    public static bool TryParse<TEnum>(string value, bool ignoreCase, out TEnum result)
    {
        bool isMember = Enums.TryParse(Enums.Of<TEnum>(), value, ignoreCase, out BigInteger number);
        result = Vm.As<BigInteger, TEnum>(number);
        return isMember;
    }
}
