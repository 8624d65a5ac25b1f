using System;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Native;
using Neo.SmartContract.Framework.Services;

// A NEP-17 token. Whoever deploys it gets the whole supply, and may update it.
[ContractDescription("An example token")]
public class Token : Nep17Token
{
    const string OwnerKey = "owner";

    public override string Symbol { [Safe] get => "PILA"; }

    public override byte Decimals { [Safe] get => 0; }

    public static void _deploy(object data, bool update)
    {
        if (update) return;
        UInt160 owner = Runtime.Transaction.Sender;
        Storage.Put(OwnerKey, owner);
        Mint(owner, 1_000_000);
    }

    public static void Update(ByteString nef, string manifest)
    {
        if (!Runtime.CheckWitness((UInt160)Storage.Get(OwnerKey)))
            throw new Exception("only the owner may update");
        ContractManagement.Update(nef, manifest);
    }
}
