using System;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Services;

public class Ticket : Nep11TokenState
{
    public int Seat;
}

// A NEP-11 token, with one ticket for each seat. Whoever deploys it may issue them.
public class Tickets : Nep11Token<Ticket>
{
    const string IssuerKey = "issuer";

    public override string Symbol { [Safe] get => "SEAT"; }

    public static void _deploy(object data, bool update)
    {
        if (!update) Storage.Put(IssuerKey, Runtime.Transaction.Sender);
    }

    public static ByteString Issue(UInt160 to, int seat)
    {
        if (!Runtime.CheckWitness((UInt160)Storage.Get(IssuerKey)))
            throw new Exception("only the issuer may issue");
        if (!to.IsValid) throw new Exception("not an account");
        ByteString id = $"seat-{seat}";
        if (new StorageMap(Prefix_Token).Get(id) != null) throw new Exception("the seat is taken");
        Mint(id, new Ticket { Owner = to, Name = $"Seat {seat}", Seat = seat });
        return id;
    }
}
