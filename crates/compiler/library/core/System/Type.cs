using Pila;

namespace System;

/// <summary>Enough of a type for records to compare and for Enum to look up.</summary>
public sealed class Type
{
    private readonly string name;
    internal readonly EnumInfo enumInfo;

    internal Type(string name, EnumInfo enumInfo)
    {
        this.name = name;
        this.enumInfo = enumInfo;
    }

    public static bool operator ==(Type left, Type right) => left?.name == right?.name;
    public static bool operator !=(Type left, Type right) => !(left == right);

    public bool Equals(Type o) => this == o;
    public override bool Equals(object o) => o is Type other && this == other;
    public override int GetHashCode() => name.GetHashCode();
}
