using System;
using Neo.SmartContract.Framework.Services.Neo;

// These fill the `metadata` of a contract's ABI file.

namespace Neo.SmartContract.Framework;

[AttributeUsage(AttributeTargets.Assembly | AttributeTargets.Class)]
public class FeaturesAttribute(ContractPropertyState features) : Attribute
{
    public ContractPropertyState Features => features;
}

[AttributeUsage(AttributeTargets.Assembly | AttributeTargets.Class)]
public class ContractTitle(string title) : Attribute
{
    public string Title => title;
}

[AttributeUsage(AttributeTargets.Assembly | AttributeTargets.Class)]
public class ContractDescription(string description) : Attribute
{
    public string Description => description;
}

[AttributeUsage(AttributeTargets.Assembly | AttributeTargets.Class)]
public class ContractVersion(string version) : Attribute
{
    public string Version => version;
}

[AttributeUsage(AttributeTargets.Assembly | AttributeTargets.Class)]
public class ContractAuthor(string author) : Attribute
{
    public string Author => author;
}

[AttributeUsage(AttributeTargets.Assembly | AttributeTargets.Class)]
public class ContractEmail(string email) : Attribute
{
    public string Email => email;
}
