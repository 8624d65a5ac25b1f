using System;
using System.Numerics;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Native;
using Neo.SmartContract.Framework.Services;

#if V3_7_OR_GREATER
namespace Neo.SmartContract.Framework;
#else
namespace Neo;
#endif

/// <summary>The hash of an account or a contract, held little-endian.</summary>
public abstract class UInt160 : ByteString
{
    private const int AddressLength = 34;

    public static extern UInt160 Zero
    {
        [OpCode(OpCode.PUSHDATA1, "140000000000000000000000000000000000000000")] get;
    }

    public static int Size => 20;

    /// <summary>As with nccs, any number of zero bytes counts, even none.</summary>
    public bool IsZero => Helper.NumEqual(Item.As<BigInteger>(this), 0);

    public bool IsValid => FixedBytes.IsValid(this, Size);
    public bool IsValidAndNotZero => IsValid && !IsZero;

    public static explicit operator UInt160(byte[] value) => (UInt160)(object?)FixedBytes.FromBuffer(value, Size);

    [OpCode(OpCode.CONVERT, "30")]
    public static extern explicit operator byte[](UInt160 value);

#if V3_7_OR_GREATER
#pragma warning disable CS0626 // The compiler converts the literal.
    public static extern implicit operator UInt160(string value);
#pragma warning restore CS0626
#endif

#if V3_3_OR_GREATER
    public string ToAddress() => ToAddress(Runtime.AddressVersion);
#endif

    public string ToAddress(byte version) =>
        StdLib.Base58CheckEncode((ByteString)Item.Cat(version.ToByteArray(), this));

    /// <summary>Reads big-endian hex, or an address of this network.</summary>
    public static UInt160 Parse(string value)
    {
        if (value.Length != AddressLength)
            return (UInt160)(object)(ByteString)FixedBytes.FromReversedHex(value, Size);
        ByteString decoded = StdLib.Base58CheckDecode(value);
        if (decoded.Length != 1 + Size || decoded[0] != Runtime.AddressVersion)
            throw new FormatException("not an address");
        return (UInt160)(object)(ByteString)Item.AsArray<byte>(decoded).Last(Size);
    }
}
