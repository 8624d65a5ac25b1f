#if V3_0_3_OR_GREATER
// The VM supplies these as arrays, so the order of their fields is fixed.

namespace Neo.SmartContract.Framework.Services;

public struct ContractManifest
{
    public string Name;
    public ContractGroup[] Groups;
    public readonly object Reserved;
    public string[] SupportedStandards;
    public ContractAbi Abi;
    public ContractPermission[] Permissions;
    public ByteString[] Trusts;
    public string Extra;
}

public struct ContractGroup
{
    public ECPoint PubKey;
    public ByteString Signature;
}

public struct ContractAbi
{
    public ContractMethodDescriptor[] Methods;
    public ContractEventDescriptor[] Events;
}

public struct ContractMethodDescriptor
{
    public string Name;
    public ContractParameterDefinition[] Parameters;
    public ContractParameterType ReturnType;
    public int Offset;
    public bool Safe;
}

public struct ContractEventDescriptor
{
    public string Name;
    public ContractParameterDefinition[] Parameters;
}

public struct ContractParameterDefinition
{
    public string Name;
    public ContractParameterType Type;
}

public struct ContractPermission
{
    public ByteString Contract;
    public string[] Methods;
}
#endif
