using System;

// These say where the value of a field or a property comes from.

#if V3_0_3_OR_GREATER
namespace Neo.SmartContract.Framework.Attributes;
#else
namespace Neo.SmartContract.Framework;
#endif

#if V3_7_OR_GREATER
/// <summary>Keeps an auto-property in storage, by default under its name.</summary>
[AttributeUsage(AttributeTargets.Property)]
public class StoredAttribute : Attribute
{
    public StoredAttribute() { }
    public StoredAttribute(byte storageKey) { }
    public StoredAttribute(string storageKey) { }
}
#endif

/// <summary>Text that the compiler converts, by default to the type of what it marks.</summary>
[AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
public class InitialValueAttribute : Attribute
{
    public InitialValueAttribute(string value, ContractParameterType type) { }
    public InitialValueAttribute(string value) { }
}

#if V3_7_OR_GREATER
public class Hash160Attribute(string value) : InitialValueAttribute(value, ContractParameterType.Hash160);

public class PublicKeyAttribute(string value) : InitialValueAttribute(value, ContractParameterType.PublicKey);

public class ByteArrayAttribute(string value) : InitialValueAttribute(value, ContractParameterType.ByteArray);

public class IntegerAttribute(string value) : InitialValueAttribute(value, ContractParameterType.Integer);

public class StringAttribute(string value) : InitialValueAttribute(value, ContractParameterType.String);
#endif
