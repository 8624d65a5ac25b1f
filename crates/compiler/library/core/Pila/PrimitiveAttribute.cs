using System;

namespace Pila;

/// <summary>Marks an extern method as one operation, or as a fact that the compiler knows.</summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Constructor)]
internal sealed class PrimitiveAttribute : Attribute
{
    public PrimitiveAttribute(string name) { }
}
