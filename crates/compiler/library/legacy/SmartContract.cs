namespace Neo.SmartContract.Framework;

public class SmartContract
{
    [OpCode(OpCode.SHA1)]
    protected static extern byte[] Sha1(byte[] data);

    [OpCode(OpCode.SHA256)]
    protected static extern byte[] Sha256(byte[] data);

    [OpCode(OpCode.HASH160)]
    protected static extern byte[] Hash160(byte[] data);

    [OpCode(OpCode.HASH256)]
    protected static extern byte[] Hash256(byte[] data);

    [OpCode(OpCode.CHECKSIG)]
    protected static extern bool VerifySignature(byte[] signature, byte[] pubkey);

    [OpCode(OpCode.VERIFY)]
    protected static extern bool VerifySignature(byte[] message, byte[] signature, byte[] pubkey);

    [OpCode(OpCode.CHECKMULTISIG)]
    protected static extern bool VerifySignatures(byte[][] signature, byte[][] pubkey);
}
