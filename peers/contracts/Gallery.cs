using System;
using System.Numerics;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Native;
using Neo.SmartContract.Framework.Services;

public class Picture : Nep11TokenState
{
    public string Image;
    public BigInteger Edition;
}

// A NEP-11 token that anyone can mint.
[ContractPermission("*", "onNEP11Payment")]
public class Gallery : Nep11Token<Picture>
{
    public override string Symbol { [Safe] get => "ART"; }

    public static ByteString Create(UInt160 owner, string name)
    {
        if (!Runtime.CheckWitness(owner)) throw new Exception("the owner has not signed");
        if (name.Length == 0 || name.Length > 64) throw new Exception("a name has 1 to 64 bytes");
        ByteString id = NewTokenId();
        BigInteger edition = TotalSupply + 1;
        string image = "ipfs://gallery/" + StdLib.Itoa(edition) + ".png";
        Mint(id, new Picture { Owner = owner, Name = name, Image = image, Edition = edition });
        return id;
    }
}
