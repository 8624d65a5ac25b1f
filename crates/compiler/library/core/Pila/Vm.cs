using System.Numerics;

namespace Pila;

/// <summary>
/// NeoVM's operations on untyped items. Sizes and positions are BigIntegers, whose sums need no wrapping.
/// A parameter named <c>bytes</c> takes a ByteString, a Buffer or an Integer alike.
/// </summary>
internal static class Vm
{
    [Primitive("NOP")] public static extern TTo As<TFrom, TTo>(TFrom item);

    /// <summary>For a value that is known to fit: nothing is checked.</summary>
    [Primitive("NOP")] public static extern int AsInt(BigInteger value);

    [Primitive("CONVERT ByteString")] public static extern string ToText(object bytes);
    [Primitive("CONVERT Buffer")] public static extern byte[] ToBuffer(object bytes);
    [Primitive("CONVERT Integer")] public static extern BigInteger ToInteger(object bytes);

    [Primitive("ISNULL")] public static extern bool IsNull<T>(T item);
    [Primitive("ISTYPE InteropInterface")] public static extern bool IsInterop(object item);
    [Primitive("EQUAL")] public static extern bool Equal(object left, object right);

    [Primitive("SIZE")] public static extern BigInteger Size(object item);
    [Primitive("PICKITEM")] public static extern object ItemAt(object array, BigInteger index);
    [Primitive("SETITEM")] public static extern void SetItem(object array, BigInteger index, object item);

    /// <summary>As SetItem, but a Struct is sure to be cloned.</summary>
    [Primitive("CopyItem")] public static extern void CopyItem(object array, BigInteger index, object item);

    [Primitive("APPEND")] public static extern void Append(object array, object item);
    [Primitive("REMOVE")] public static extern void Remove(object array, BigInteger index);
    [Primitive("CLEARITEMS")] public static extern void ClearItems(object array);
    [Primitive("REVERSEITEMS")] public static extern void Reverse(object array);
    [Primitive("VALUES")] public static extern object Values(object array);

    [Primitive("PICKITEM")] public static extern char ByteAt(object bytes, BigInteger index);
    [Primitive("CAT")] public static extern byte[] Cat(object bytes, object moreBytes);
    [Primitive("LEFT")] public static extern byte[] Left(object bytes, BigInteger count);

    [Primitive("SUBSTR")]
    public static extern byte[] Slice(object bytes, BigInteger start, BigInteger count);

    [Primitive("MEMCPY")]
    public static extern void CopyBytes(object buffer, int at, object bytes, int start, int count);

    [Primitive("SHL")] public static extern BigInteger ShiftLeft(BigInteger value, BigInteger count);
    [Primitive("SHR")] public static extern BigInteger ShiftRight(BigInteger value, BigInteger count);
    [Primitive("SIGN")] public static extern int Sign(BigInteger value);
    [Primitive("POW")] public static extern BigInteger Pow(BigInteger value, int exponent);

    [Primitive("MODPOW")]
    public static extern BigInteger ModPow(BigInteger value, BigInteger exponent, BigInteger modulus);

    [Primitive("WITHIN")]
    public static extern bool Within(BigInteger value, BigInteger first, BigInteger pastLast);

    [Primitive("ABORTMSG")] public static extern void Abort(string message);

    [Primitive("SYSCALL System.Iterator.Next")] public static extern bool IteratorNext(object iterator);
    [Primitive("SYSCALL System.Iterator.Value")] public static extern object IteratorValue(object iterator);
}
