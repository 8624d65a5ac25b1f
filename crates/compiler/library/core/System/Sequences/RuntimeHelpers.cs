using System.Numerics;
using Pila;

namespace System.Runtime.CompilerServices;

/// <summary>Calls that C# emits. The compiler itself carries out InitializeArray and CreateSpan.</summary>
public static class RuntimeHelpers
{
    [Primitive("NOP")] public static extern ReadOnlySpan<T> CreateSpan<T>(RuntimeFieldHandle fldHandle);

    /// <summary>The VM limits the depth of calls by itself.</summary>
    public static void EnsureSufficientExecutionStack() { }

    public static T[] GetSubArray<T>(T[] array, Range range)
    {
        Require.NotNull(array);
        (int start, int count) = range.GetOffsetAndLength(array.Length);
        return Slice(array, start, count);
    }

    /// <summary>A copy of a stretch that the caller has checked.</summary>
    internal static T[] Slice<T>(T[] array, int start, int count)
    {
        if (Known.IsByte<T>()) return (T[])(object)Vm.Slice(array, start, count);
        // As items, structs need no default value to be written over.
        var items = new object[count];
        for (BigInteger i = 0; i < count; i++) Vm.CopyItem(items, i, Vm.ItemAt(array, start + i));
        return (T[])(object)items;
    }
}
