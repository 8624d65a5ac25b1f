using Pila;

namespace System.Runtime.CompilerServices;

/// <summary>Calls that C# emits. The compiler itself carries out InitializeArray.</summary>
public static class RuntimeHelpers
{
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
        // Every element is about to be overwritten, so structs need no default value first.
        var items = (T[])(object)new object[count];
        for (int i = 0; i < count; i++) items[i] = array[start + i];
        return items;
    }
}
