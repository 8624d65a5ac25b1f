using Pila;

namespace System;

/// <summary>One item: the value itself, or null.</summary>
public readonly struct Nullable<T> where T : struct
{
    [Primitive("NOP")] public extern Nullable(T value);

    private T Unchecked => Vm.As<T?, T>(this);

    public bool HasValue => !Vm.IsNull(this);

    public T Value
    {
        get
        {
            if (!HasValue) Nullable.ThrowNoValue();
            return Unchecked;
        }
    }

    public T GetValueOrDefault() => HasValue ? Unchecked : default;
    public T GetValueOrDefault(T defaultValue) => HasValue ? Unchecked : defaultValue;

    [Primitive("NOP")] public static extern implicit operator T?(T value);
    public static explicit operator T(T? value) => value.Value;

    public override bool Equals(object other) =>
        HasValue ? other is not null && Unchecked.Equals(other) : other is null;

    public override int GetHashCode() => HasValue ? Unchecked.GetHashCode() : 0;
    public override string ToString() => HasValue ? Unchecked.ToString() : "";
}

public static class Nullable
{
    // Outside the generic type, so that a contract holds the message once.
    internal static void ThrowNoValue() =>
        throw new InvalidOperationException("Nullable object must have a value.");
}
