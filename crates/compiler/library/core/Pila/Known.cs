using System.Numerics;

namespace Pila;

/// <summary>
/// Constants that the compiler supplies. When a branch tests one directly, the side not taken is never
/// translated, so it may hold what the target machine lacks.
/// </summary>
internal static class Known
{
    [Primitive("IsLegacy")] public static extern bool IsLegacy();
    [Primitive("IsValueType")] public static extern bool IsValueType<T>();
    [Primitive("IsEnum")] public static extern bool IsEnum<T>();
    [Primitive("IsChar")] public static extern bool IsChar<T>();
    [Primitive("IsByte")] public static extern bool IsByte<T>();
    /// <summary>Whether T is an integer type or BigInteger.</summary>
    [Primitive("IsNumber")] public static extern bool IsNumber<T>();
    /// <summary>An integer type's width, and 0 for any other type.</summary>
    [Primitive("Bits")] public static extern BigInteger Bits<T>();
    [Primitive("IsFlags")] public static extern bool IsFlags<T>();
    [Primitive("MinValue")] public static extern BigInteger MinValue<T>();
    [Primitive("MaxValue")] public static extern BigInteger MaxValue<T>();
    [Primitive("TypeName")] public static extern string TypeName<T>();

    /// <summary>In order of unsigned value; empty unless T is an enum.</summary>
    [Primitive("EnumNames")] public static extern string[] EnumNames<T>();

    [Primitive("EnumValues")] public static extern T[] EnumValues<T>();

    /// <summary>The number itself. The compiler then refuses to print it, as it would lack its name.</summary>
    [Primitive("BoxEnum")] public static extern object BoxEnum(BigInteger number);

    /// <summary>T's own Equals(T), else its Equals(object). Neither may be null.</summary>
    [Primitive("Equals")] public static extern bool AreEqual<T>(T left, T right);

    /// <summary>Whether the object is a T, which is a struct, and each of their fields is equal.</summary>
    [Primitive("FieldsEqual")] public static extern bool HaveEqualFields<T>(T value, object other);
}
