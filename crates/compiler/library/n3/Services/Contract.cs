using System;
using Neo.SmartContract.Framework.Attributes;

namespace Neo.SmartContract.Framework.Services;

/// <summary>A deployed contract's state, and the syscalls that concern contracts.</summary>
public class Contract
{
    public readonly int Id;
    public readonly ushort UpdateCounter;
    public readonly UInt160 Hash;
    public readonly ByteString Nef;
#if V3_0_3_OR_GREATER
    public readonly ContractManifest Manifest;
#else
    public readonly string Manifest;
#endif

    [Syscall("System.Contract.Call")]
    public static extern object Call(
        UInt160 scriptHash, string method, CallFlags flags, params object?[]? args);

    [Syscall("System.Contract.GetCallFlags")]
#if V3_6_OR_GREATER
    public static extern CallFlags GetCallFlags();
#else
    public static extern byte GetCallFlags();
#endif

    [Syscall("System.Contract.CreateStandardAccount")]
    public static extern UInt160 CreateStandardAccount(ECPoint pubKey);

    [Syscall("System.Contract.CreateMultisigAccount")]
    public static extern UInt160 CreateMultisigAccount(int m, params ECPoint[] pubKey);
}

[Flags]
public enum CallFlags : byte
{
    None = 0x00,
    ReadStates = 0x01,
    WriteStates = 0x02,
    AllowCall = 0x04,
    AllowNotify = 0x08,
    States = 0x03,
    ReadOnly = 0x05,
    All = 0x0F,
}
