using System;
using System.ComponentModel;
using System.Numerics;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Native;
using Neo.SmartContract.Framework.Services;

// Votes on proposals, weighted by the voter's NEO.
public class Ballot : SmartContract
{
    [DisplayName("Voted")]
    public static event Action<string, UInt160, BigInteger> OnVoted;

    public static void Vote(UInt160 voter, string proposal, int choice)
    {
        if (!Runtime.CheckWitness(voter)) throw new Exception("the voter has not signed");
        if (choice < 0 || choice > 9) throw new Exception("there is no such choice");
        var voted = new StorageMap(Storage.CurrentContext, "v" + proposal + "/");
        if (voted.Get(voter) != null) throw new Exception("the account has voted");
        voted.Put(voter, 1);
        BigInteger weight = NEO.BalanceOf(voter);
        var tallies = new StorageMap(Storage.CurrentContext, "t" + proposal + "/");
        var key = new[] { (byte)choice };
        tallies.Put(key, (BigInteger)tallies.Get(key) + weight);
        OnVoted(proposal, voter, weight);
    }

    [Safe]
    public static BigInteger Turnout(string proposal)
    {
        BigInteger sum = 0;
        Iterator tallies = Storage.Find("t" + proposal + "/", FindOptions.ValuesOnly);
        while (tallies.Next()) sum += (BigInteger)tallies.Value;
        return sum;
    }
}
