using System.Collections;
using System.Collections.Generic;
using System.Numerics;
using Pila;

namespace System;

/// <summary>
/// A Buffer for bytes, and otherwise an Array. A grid is an array of rows, which only the members that take
/// a dimension allow for.
/// </summary>
public abstract class Array : IEnumerable
{
    public extern int Length { [Primitive("SIZE")] get; }
    public extern long LongLength { [Primitive("SIZE")] get; }

    /// <summary>A grid without rows has no other lengths. The compiler lets only `foreach` ask for them.</summary>
    public int GetLength(int dimension)
    {
        if (dimension < 0) Pila.Runtime.OutOfRange();
        object level = this;
        for (int i = 0; i < dimension && Vm.Size(level) != 0; i++) level = Vm.ItemAt(level, 0);
        return Vm.AsInt(Vm.Size(level));
    }

    public int GetLowerBound(int dimension) => 0;
    public int GetUpperBound(int dimension) => GetLength(dimension) - 1;

    public object GetValue(int index) => Vm.ItemAt(this, index);

    public IEnumerator GetEnumerator() => Pila.Runtime.EnumerateObjects(this);

    public static T[] Empty<T>()
    {
        if (Known.IsLegacy() && Known.IsByte<T>()) return (T[])(object)"";
        return new T[0];
    }

    public object Clone()
    {
        // A caller passes a ByteString for a byte[].
        if (!Known.IsLegacy() && (object)this is byte[] or string) return Vm.Left(this, Length);
        return Vm.Values(this);
    }

    public void CopyTo(Array array, int index) => Copy(this, 0, array, index, Length);

    public static void Copy(Array sourceArray, Array destinationArray, int length) =>
        Copy(sourceArray, 0, destinationArray, 0, length);

    public static void Copy(
        Array sourceArray, int sourceIndex, Array destinationArray, int destinationIndex, int length)
    {
        RequireRoom(sourceArray, sourceIndex, destinationArray, destinationIndex, length);
        Move(sourceArray, sourceIndex, destinationArray, destinationIndex, length);
    }

    internal static void RequireRoom(
        Array sourceArray, int sourceIndex, Array destinationArray, int destinationIndex, int length)
    {
        Require.NotNull(sourceArray);
        Require.NotNull(destinationArray);
        Require.NotNegative(sourceIndex | destinationIndex | length);
        Require.Argument((BigInteger)sourceIndex + length <= sourceArray.Length
            && (BigInteger)destinationIndex + length <= destinationArray.Length);
    }

    /// <summary>Copies between checked stretches, which may overlap.</summary>
    internal static void Move(object source, int start, object destination, int at, int count)
    {
        if (!Known.IsLegacy() && source is byte[] && destination is byte[])
        {
            Vm.CopyBytes(destination, at, source, start, count);
            return;
        }
        for (BigInteger i = 0; i < count; i++)
        {
            BigInteger offset = at > start ? count - i - 1 : i;
            Vm.CopyItem(destination, at + offset, Vm.ItemAt(source, start + offset));
        }
    }

    public static void Resize<T>(ref T[] array, int newSize)
    {
        Require.NotNegative(newSize);
        if (array is not null && array.Length == newSize) return;
        var resized = new T[newSize];
        if (array is not null) Move(array, 0, resized, 0, Math.Min(array.Length, newSize));
        array = resized;
    }

    // The compiler replaces a call of these by one of the runtime's, which knows the type of the elements.
#pragma warning disable CS0626
    public static extern void Clear(Array array);
    public static extern void Clear(Array array, int index, int length);
#pragma warning restore CS0626

    public static void Fill<T>(T[] array, T value)
    {
        Require.NotNull(array);
        for (int i = 0; i < array.Length; i++) array[i] = value;
    }

    public static void Fill<T>(T[] array, T value, int startIndex, int count)
    {
        Require.NotNull(array);
        new Span<T>(array, startIndex, count).Fill(value);
    }

    public static void Reverse(Array array)
    {
        Require.NotNull(array);
        Vm.Reverse(array);
    }

    public static void Reverse<T>(T[] array) => Reverse((Array)array);

    public static void Reverse<T>(T[] array, int index, int length)
    {
        Require.NotNull(array);
        Require.NotNegative(index | length);
        Require.Argument((BigInteger)index + length <= array.Length);
        new Span<T>(array, index, length).Reverse();
    }

    public static int IndexOf<T>(T[] array, T value) => IndexOf(array, value, 0);

    public static int IndexOf<T>(T[] array, T value, int startIndex)
    {
        Require.NotNull(array);
        Require.Stretch(array.Length, startIndex, 0);
        for (int i = startIndex; i < array.Length; i++)
            if (Values.AreEqual(array[i], value)) return i;
        return -1;
    }

    public static int LastIndexOf<T>(T[] array, T value)
    {
        Require.NotNull(array);
        int i = array.Length - 1;
        while (i >= 0 && !Values.AreEqual(array[i], value)) i--;
        return i;
    }

    public static int FindIndex<T>(T[] array, Predicate<T> match)
    {
        Require.NotNull(array);
        for (int i = 0; i < array.Length; i++)
            if (match(array[i])) return i;
        return -1;
    }

    public static bool Exists<T>(T[] array, Predicate<T> match) => FindIndex(array, match) >= 0;

    public static T Find<T>(T[] array, Predicate<T> match)
    {
        int index = FindIndex(array, match);
        return index < 0 ? default : array[index];
    }

    public static bool TrueForAll<T>(T[] array, Predicate<T> match)
    {
        Require.NotNull(array);
        foreach (T item in array)
            if (!match(item)) return false;
        return true;
    }

    public static void ForEach<T>(T[] array, Action<T> action)
    {
        Require.NotNull(array);
        foreach (T item in array) action(item);
    }

    /// <summary>.NET has no such constraint; it lets the compiler bind the call to CompareTo.</summary>
    public static void Sort<T>(T[] array) where T : IComparable<T> =>
        SelectionSort(array, default(NaturalOrder<T>));

    public static void Sort<T>(T[] array, Comparison<T> comparison) =>
        SelectionSort(array, new GivenOrder<T>(comparison));

    /// <summary>A store costs as much as 128 loads, so the sort with the fewest stores wins.</summary>
    private static void SelectionSort<T, TOrder>(T[] array, TOrder order) where TOrder : IComparer<T>
    {
        Require.NotNull(array);
        for (int place = 0; place < array.Length; place++)
        {
            int least = place;
            for (int i = place + 1; i < array.Length; i++)
                if (order.Compare(array[i], array[least]) < 0) least = i;
            if (least == place) continue;
            T held = array[place];
            array[place] = array[least];
            array[least] = held;
        }
    }

    private readonly struct NaturalOrder<T> : IComparer<T> where T : IComparable<T>
    {
        public int Compare(T x, T y)
        {
            if (!Known.IsValueType<T>() && Vm.IsNull(x)) return Vm.IsNull(y) ? 0 : -1;
            return x.CompareTo(y);
        }
    }

    private readonly struct GivenOrder<T>(Comparison<T> comparison) : IComparer<T>
    {
        public int Compare(T x, T y) => comparison(x, y);
    }
}
