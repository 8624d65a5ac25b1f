#if V3_8_OR_GREATER
using System.Numerics;
using Neo.SmartContract.Framework.Attributes;

#pragma warning disable CS0626 // The class's attribute says where its extern methods are.

namespace Neo.SmartContract.Framework.Native;

[Contract("0xc1e14f19c3e60d0b9244d06dd7ba9b113135ec3b")]
public class Notary
{
    public static extern UInt160 Hash { [ContractHash] get; }

    public static extern bool LockDepositUntil(UInt160 account, uint till);
    public static extern bool Withdraw(UInt160 from, UInt160? to = null);
    public static extern BigInteger BalanceOf(UInt160 account);
    public static extern uint ExpirationOf(UInt160 account);
    public static extern bool Verify(byte[] signature);
    public static extern uint GetMaxNotValidBeforeDelta();
    public static extern void SetMaxNotValidBeforeDelta(uint value);
}
#endif
