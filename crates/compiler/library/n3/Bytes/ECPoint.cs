using Neo.SmartContract.Framework.Attributes;

#if V3_7_OR_GREATER
namespace Neo.SmartContract.Framework;
#else
namespace Neo.Cryptography.ECC;
#endif

/// <summary>A compressed public key.</summary>
public abstract class ECPoint : ByteString
{
    private const int Size = 33;

    /// <summary>Tests the type and the size, not that the point is on a curve.</summary>
    public bool IsValid => FixedBytes.IsValid(this, Size);

    public static explicit operator ECPoint(byte[] value) => (ECPoint)(object?)FixedBytes.FromBuffer(value, Size);

    [OpCode(OpCode.CONVERT, "30")]
    public static extern explicit operator byte[](ECPoint value);

#if V3_7_OR_GREATER
#pragma warning disable CS0626 // The compiler converts the literal.
    public static extern implicit operator ECPoint(string value);
#pragma warning restore CS0626
#endif

    /// <summary>Unlike a hash, a key is held in the order in which it is written.</summary>
    public static ECPoint Parse(string value) =>
        (ECPoint)(object)(ByteString)Helper.Reverse(FixedBytes.FromReversedHex(value, Size));
}
