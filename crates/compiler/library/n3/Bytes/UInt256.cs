using System.Numerics;
using Neo.SmartContract.Framework.Attributes;

#if V3_7_OR_GREATER
namespace Neo.SmartContract.Framework;
#else
namespace Neo;
#endif

/// <summary>The hash of a block or a transaction, held little-endian.</summary>
public abstract class UInt256 : ByteString
{
    public static extern UInt256 Zero
    {
        [OpCode(OpCode.PUSHDATA1, "200000000000000000000000000000000000000000000000000000000000000000")] get;
    }

    public static int Size => 32;

    /// <summary>As with nccs, any number of zero bytes counts, even none.</summary>
    public bool IsZero => Helper.NumEqual(Item.As<BigInteger>(this), 0);

    public bool IsValid => FixedBytes.IsValid(this, Size);
    public bool IsValidAndNotZero => IsValid && !IsZero;

    public static explicit operator UInt256(byte[] value) => (UInt256)(object?)FixedBytes.FromBuffer(value, Size);

    [OpCode(OpCode.CONVERT, "30")]
    public static extern explicit operator byte[](UInt256 value);

#if V3_7_OR_GREATER
#pragma warning disable CS0626 // The compiler converts the literal.
    public static extern implicit operator UInt256(string value);
#pragma warning restore CS0626
#endif

    /// <summary>Reads big-endian hex.</summary>
    public static UInt256 Parse(string value) => (UInt256)(object)(ByteString)FixedBytes.FromReversedHex(value, Size);
}
