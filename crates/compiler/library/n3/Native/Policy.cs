using System.Numerics;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Services;

#pragma warning disable CS0626 // The class's attribute says where its extern methods are.

namespace Neo.SmartContract.Framework.Native;

[Contract("0xcc5e4edd9f5f8dba8bb65734541df7a1c081c67b")]
public class Policy
{
    public static extern UInt160 Hash { [ContractHash] get; }

    public static extern long GetFeePerByte();
    public static extern uint GetExecFeeFactor();
    public static extern BigInteger GetExecPicoFeeFactor();
    public static extern uint GetStoragePrice();
    public static extern bool IsBlocked(UInt160 account);
    public static extern Iterator GetBlockedAccounts();
    public static extern bool RecoverFund(UInt160 account, UInt160 token);
    public static extern uint GetAttributeFee(TransactionAttributeType attributeType);
    public static extern void SetAttributeFee(TransactionAttributeType attributeType, uint value);

    public static extern void SetWhitelistFeeContract(
        UInt160 contractHash, string method, int argCount, long fixedFee);

    public static extern void RemoveWhitelistFeeContract(UInt160 contractHash, string method, int argCount);
    public static extern Iterator GetWhitelistFeeContracts();
}

public enum TransactionAttributeType : byte
{
    HighPriority = 0x01,
    OracleResponse = 0x11,
    NotValidBefore = 0x20,
    Conflicts = 0x21,
    NotaryAssisted = 0x22,
}
