using System.Collections;
using System.Collections.Generic;
using System.Numerics;
using Neo.SmartContract.Framework.Attributes;

#pragma warning disable CS0659 // Object.GetHashCode already goes by content.

namespace Neo.SmartContract.Framework;

/// <summary>Immutable bytes. On these and their subclasses, <c>==</c> compares contents.</summary>
public abstract class ByteString : IEnumerable<byte>
{
    public static extern ByteString Empty { [OpCode(OpCode.PUSHDATA1, "00")] get; }

    public extern byte this[int index] { [OpCode(OpCode.PICKITEM)] get; }

    public extern int Length { [OpCode(OpCode.SIZE)] get; }

    [OpCode(OpCode.NOP)]
    public static extern implicit operator string(ByteString str);

    [OpCode(OpCode.NOP)]
    public static extern implicit operator ByteString(string str);

    [OpCode(OpCode.CONVERT, "30")]
    public static extern explicit operator byte[](ByteString str);

    [OpCode(OpCode.CONVERT, "28")]
    public static extern explicit operator ByteString(byte[] buffer);

    /// <summary>Null, as storage gives for an absent key, is zero.</summary>
    public static explicit operator BigInteger(ByteString? text) => text is null ? 0 : Item.ToInteger(text);

    [OpCode(OpCode.CONVERT, "28")]
    public static extern explicit operator ByteString(BigInteger integer);

    public sealed override string ToString() => this;
    public sealed override bool Equals(object? obj) => Item.Equal(this, obj);

    IEnumerator<byte> IEnumerable<byte>.GetEnumerator() =>
        ((IEnumerable<byte>)Item.AsArray<byte>(this)).GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => ((IEnumerable<byte>)Item.AsArray<byte>(this)).GetEnumerator();
}
