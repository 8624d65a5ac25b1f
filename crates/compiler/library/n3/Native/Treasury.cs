#if V3_9_OR_GREATER
using Neo.SmartContract.Framework.Attributes;

#pragma warning disable CS0626 // The class's attribute says where its extern methods are.

namespace Neo.SmartContract.Framework.Native;

[Contract("0x156326f25b1b5d839a4d326aeaa75383c9563ac1")]
public class Treasury
{
    public static extern UInt160 Hash { [ContractHash] get; }

    public static extern bool Verify();
}
#endif
