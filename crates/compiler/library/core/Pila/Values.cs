namespace Pila;

/// <summary>Equality, hashing and text for a value of any type, which may be null.</summary>
internal static class Values
{
    public static bool AreEqual<T>(T left, T right)
    {
        // On Legacy zero and false look like null, so value types skip the tests.
        if (Known.IsLegacy() && Known.IsValueType<T>()) return Known.AreEqual(left, right);
        if (Vm.IsNull(left)) return Vm.IsNull(right);
        return !Vm.IsNull(right) && Known.AreEqual(left, right);
    }

    public static int Hash<T>(T value)
    {
        if (Known.IsValueType<T>()) return value.GetHashCode();
        return Vm.IsNull(value) ? 0 : value.GetHashCode();
    }

    public static string Text<T>(T value)
    {
        if (Known.IsValueType<T>()) return value.ToString();
        return Vm.IsNull(value) ? "" : value.ToString();
    }
}
