using Neo.SmartContract.Framework.Attributes;

#pragma warning disable CS0626 // The class's attribute says where its extern methods are.

namespace Neo.SmartContract.Framework.Native;

[Contract("0xfe924b7cfe89ddd271abaf7210a80a7e11178758")]
public class Oracle
{
    public static extern UInt160 Hash { [ContractHash] get; }

    public const uint MinimumResponseFee = 10000000;
    public static extern long GetPrice();

    public static extern void Request(
        string url, string filter, string callback, object userData, long gasForResponse);
}

public enum OracleResponseCode : byte
{
    Success = 0x00,
    ProtocolNotSupported = 0x10,
    ConsensusUnreachable = 0x12,
    NotFound = 0x14,
    Timeout = 0x16,
    Forbidden = 0x18,
    ResponseTooLarge = 0x1A,
    InsufficientFunds = 0x1C,
    ContentTypeNotSupported = 0x1F,
    Error = 0xFF,
}
