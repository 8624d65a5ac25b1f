using System;
using System.Numerics;

namespace Pila;

// The compiler calls these in place of Array's methods of the same names, which do not know the type of the
// elements. The digit is the number of arguments.
public static partial class Runtime
{
    public static void ArrayClear1<T>(T[] array)
    {
        Require.NotNull(array);
        ArrayClear3(array, 0, array.Length);
    }

    public static void ArrayClear3<T>(T[] array, int index, int length)
    {
        Require.NotNull(array);
        if (index < 0 || length < 0 || (BigInteger)index + length > array.Length) OutOfRange();
        for (int i = 0; i < length; i++) array[index + i] = default;
    }

    public static void ArrayCopyTo3<T>(T[] source, T[] destination, int index) =>
        ArrayCopy5(source, 0, destination, index, source.Length);

    public static void ArrayCopy3<T>(T[] source, T[] destination, int length) =>
        ArrayCopy5(source, 0, destination, 0, length);

    public static void ArrayCopy5<T>(T[] source, int start, T[] destination, int at, int length)
    {
        Array.RequireRoom(source, start, destination, at, length);
        for (int i = 0; i < length; i++)
        {
            // The stretches may overlap, so copy away from the destination.
            int offset = at > start ? length - i - 1 : i;
            destination[at + offset] = source[start + offset];
        }
    }

    public static void ArrayReverse1<T>(T[] array)
    {
        Require.NotNull(array);
        new Span<T>(array, 0, array.Length).Reverse();
    }
}
