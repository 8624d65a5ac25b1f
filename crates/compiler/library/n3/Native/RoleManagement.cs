using Neo.SmartContract.Framework.Attributes;

#pragma warning disable CS0626 // The class's attribute says where its extern methods are.

namespace Neo.SmartContract.Framework.Native;

[Contract("0x49cf4e5378ffcd4dec034fd98a174c5491e395e2")]
public class RoleManagement
{
    public static extern UInt160 Hash { [ContractHash] get; }

    public static extern ECPoint[] GetDesignatedByRole(Role role, uint index);
}

public enum Role : byte
{
    StateValidator = 0x04,
    Oracle = 0x08,
    NeoFSAlphabetNode = 0x10,
    P2PNotary = 0x20,
}
