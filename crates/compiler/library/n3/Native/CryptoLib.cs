using System;
using Neo.SmartContract.Framework.Attributes;

#pragma warning disable CS0626 // The class's attribute says where its extern methods are.

namespace Neo.SmartContract.Framework.Native;

[Contract("0x726cb6e0cd8628a1350a611384688911ab75f51b")]
public static class CryptoLib
{
    public static extern UInt160 Hash { [ContractHash] get; }

    public static extern ByteString? RecoverSecp256K1(ByteString messageHash, ByteString signature);
    public static extern ByteString Sha256(ByteString value);
#if V3_3_OR_GREATER
    public static extern ByteString Ripemd160(ByteString value);
#else
    public static extern ByteString ripemd160(ByteString value);
#endif
#if V3_9_OR_GREATER
    public static extern ByteString Keccak256(ByteString value);
#else
    public static extern ByteString keccak256(ByteString value);
#endif
    public static extern ByteString Murmur32(ByteString value, uint seed);

#if V3_7_OR_GREATER
    public static extern bool VerifyWithECDsa(
        ByteString message, ECPoint pubkey, ByteString signature, NamedCurveHash curveHash);
    [Obsolete("Use the overload that takes a NamedCurveHash.")]
#endif
    public static extern bool VerifyWithECDsa(
        ByteString message, ECPoint pubkey, ByteString signature, NamedCurve curve);


    public static extern bool VerifyWithEd25519(ByteString message, ByteString pubkey, ByteString signature);
    public static extern byte[] Bls12381Serialize(object data);
    public static extern object Bls12381Deserialize(byte[] data);
    public static extern bool Bls12381Equal(object x, object y);
    public static extern object Bls12381Add(object x, object y);
#if V3_9_OR_GREATER
    public static extern object Bls12381Mul(object x, byte[] multiplier, bool multiplierIsNegative);
#else
    public static extern object Bls12381Mul(object x, byte[] mul, bool neg);
#endif
    public static extern object Bls12381Pairing(object g1, object g2);
}

public enum NamedCurve : byte
{
    secp256k1 = 22,
    secp256r1 = 23,
}

public enum NamedCurveHash : byte
{
    secp256k1SHA256 = 22,
    secp256r1SHA256 = 23,
    secp256k1Keccak256 = 122,
    secp256r1Keccak256 = 123,
}
