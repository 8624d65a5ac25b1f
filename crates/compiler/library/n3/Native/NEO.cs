using System.ComponentModel;
using System.Numerics;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Services;

#pragma warning disable CS0626 // The class's attribute says where its extern methods are.

namespace Neo.SmartContract.Framework.Native;

[Contract("0xef4073a0f2b305a38ec4050e4d3d28bc40ea63f5")]
public class NEO
{
    public static extern UInt160 Hash { [ContractHash] get; }

    public static extern string Symbol { get; }
    public static extern byte Decimals { get; }
    public static extern BigInteger TotalSupply();
    public static extern BigInteger BalanceOf(UInt160 account);
    public static extern bool Transfer(UInt160 from, UInt160 to, BigInteger amount, object? data = null);
    public static extern BigInteger GetGasPerBlock();
    public static extern long GetRegisterPrice();
    public static extern BigInteger UnclaimedGas(UInt160 account, uint end);
    public static extern bool RegisterCandidate(ECPoint pubkey);

    [DisplayName("unregisterCandidate")]
    public static extern bool UnRegisterCandidate(ECPoint pubkey);

    public static extern bool Vote(UInt160 account, ECPoint? voteTo);
    public static bool Unvote(UInt160 account) => Vote(account, null);
    public static extern (ECPoint, BigInteger)[] GetCandidates();
    public static extern Iterator<(ECPoint, BigInteger)> GetAllCandidates();
    public static extern BigInteger GetCandidateVote(ECPoint pubkey);
    public static extern ECPoint[] GetCommittee();
    public static extern UInt160 GetCommitteeAddress();
    public static extern ECPoint[] GetNextBlockValidators();
    public static extern NeoAccountState GetAccountState(UInt160 account);
}

public class NeoAccountState
{
    public readonly BigInteger Balance;
    public readonly BigInteger Height;
    public readonly ECPoint? VoteTo;
}
