using System;
using System.Collections;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.CompilerServices;

namespace Pila;

/// <summary>What the compiler calls to carry out IL that is more than a few instructions.</summary>
public static partial class Runtime
{
    /// <summary>The exception whose message is being thrown, until a handler takes it.</summary>
    private static Exception inFlight;

    public static void Overflow() => throw new OverflowException();

    public static void OutOfRange() => throw new IndexOutOfRangeException();

    public static void DivideByZero() => throw new DivideByZeroException();

    public static void NullReference() => throw new NullReferenceException();

    /// <summary>.NET throws the same at each use of a type whose static constructor has failed.</summary>
    public static void FailInitialization(string type, bool isFirstUse) =>
        throw new TypeInitializationException(type, null);

    /// <summary>A cast to a hash or a key. As with any cast, null passes.</summary>
    public static void RequireSize(object bytes, int size)
    {
        if (bytes is not null && Vm.Size(bytes) != size) throw new InvalidCastException("wrong length");
    }

    /// <summary>An array of structs, each a separate item.</summary>
    public static T[] Filled<T>(int length)
    {
        var items = new object[length];
        for (int i = 0; i < length; i++) Vm.SetItem(items, i, Vm.As<T, object>(default));
        return (T[])(object)items;
    }

    /// <summary>The array that stands for the buffer of a span's items.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static T[] Buffer<T>(T[] made, int length) => made ?? new T[length];

    /// <summary>A <c>T[,]</c>, which is an array of rows.</summary>
    public static T[][] Grid2<T>(int rows, int columns)
    {
        if (columns < 0) Overflow();
        var grid = new T[rows][];
        for (int i = 0; i < rows; i++) grid[i] = new T[columns];
        return grid;
    }

    public static T[][][] Grid3<T>(int planes, int rows, int columns)
    {
        if (rows < 0 || columns < 0) Overflow();
        var grid = new T[planes][][];
        for (int i = 0; i < planes; i++) grid[i] = Grid2<T>(rows, columns);
        return grid;
    }

    /// <summary>How many elements a grid of <paramref name="rank"/> dimensions has in all.</summary>
    public static int GridLength(object grid, int rank)
    {
        BigInteger count = Vm.Size(grid);
        for (int dimension = 1; dimension < rank && count != 0; dimension++)
        {
            grid = Vm.ItemAt(grid, 0);
            count *= Vm.Size(grid);
        }
        return Vm.AsInt(count);
    }

    /// <summary>Keeps the exception for a handler, and gives its message, which is what the VM throws.</summary>
    public static object Thrown(Exception exception)
    {
        inFlight = exception;
        return Vm.ItemAt(exception, 0);
    }

    /// <summary>The exception for a thrown item. If the VM or another contract threw, there is none yet.</summary>
    public static Exception Caught(object message)
    {
        Exception exception = inFlight;
        inFlight = null;
        return exception ?? new Exception((string)message);
    }

    /// <summary>Gives a struct the items of another, however many either has.</summary>
    public static void ReplaceItems(object cell, object source)
    {
        if (Known.IsLegacy())
            for (BigInteger i = Vm.Size(cell) - 1; i >= 0; i--) Vm.Remove(cell, i);
        else
            Vm.ClearItems(cell);
        for (BigInteger i = 0; i < Vm.Size(source); i++) Vm.Append(cell, Vm.ItemAt(source, i));
    }

    /// <summary>The Equals of a struct that has none of its own.</summary>
    public static bool StructEquals<T>(T value, object other) => Known.HaveEqualFields(value, other);

    public static bool AreEqual<T>(T left, T right) => Values.AreEqual(left, right);

    public static string EnumToString<T>(T value)
    {
        BigInteger number = Vm.As<T, BigInteger>(value);
        if (Known.IsFlags<T>()) return Enums.FlagsText(Known.EnumNames<T>(), Known.EnumValues<T>(), number);
        return Enums.NameOf(Known.EnumNames<T>(), Known.EnumValues<T>(), number) ?? Digits.Format(number);
    }

    public static Type TypeOf<T>() => new(Known.TypeName<T>(), Enums.Of<T>());

    /// <summary>Walks an Array, bytes or a storage iterator.</summary>
    public static IEnumerator<T> Enumerate<T>(object source) => new Cursor<T>(source);

    public static IEnumerator EnumerateObjects(object source) => new Cursor<object>(source);
}
