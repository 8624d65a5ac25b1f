using System;
using System.ComponentModel;
using System.Numerics;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Native;
using Neo.SmartContract.Framework.Services;

// Takes stakes of GAS, and shares out among them a reward for each stake that comes later.
public class Staking : SmartContract
{
    [DisplayName("Staked")]
    public static event Action<UInt160, BigInteger, BigInteger> OnStaked;

    public static void OnNEP17Payment(UInt160 from, BigInteger amount, object data)
    {
        if (Runtime.CallingScriptHash != GAS.Hash || amount <= 0) throw new Exception("stake some GAS");
        BigInteger scale = 1_000_000_000_000_000_000, total = (BigInteger)Storage.Get("total");
        BigInteger perShare = (BigInteger)Storage.Get("perShare");
        if (total > 0) perShare += 5_000 * scale / total;

        var stakes = new StorageMap(Storage.CurrentContext, 1);
        ByteString stored = stakes.Get(from);
        var stake = stored == null ? new BigInteger[] { 0, 0, 0 } : (BigInteger[])StdLib.Deserialize(stored);
        BigInteger earned = stake[2] + stake[0] * (perShare - stake[1]) / scale;
        stakes.Put(from, StdLib.Serialize(new[] { stake[0] + amount, perShare, earned }));
        Storage.Put("total", total + amount);
        Storage.Put("perShare", perShare);
        OnStaked(from, amount, earned);
    }
}
