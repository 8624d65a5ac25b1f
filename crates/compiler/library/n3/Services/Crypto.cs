using Neo.SmartContract.Framework.Attributes;

namespace Neo.SmartContract.Framework.Services;

public static class Crypto
{
    [Syscall("System.Crypto.CheckSig")]
    public static extern bool CheckSig(ECPoint pubkey, ByteString signature);

    [Syscall("System.Crypto.CheckMultisig")]
#if V3_9_OR_GREATER
    public static extern bool CheckMultisig(ECPoint[] pubkeys, ByteString[] signatures);
#else
    public static extern bool CheckMultisig(ECPoint[] pubkey, ByteString[] signature);
#endif
}
