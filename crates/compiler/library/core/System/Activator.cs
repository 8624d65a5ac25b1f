using Pila;

namespace System;

public static class Activator
{
    /// <summary>What C# turns <c>new T()</c> into.</summary>
    [Primitive("New")] public static extern T CreateInstance<T>();
}
