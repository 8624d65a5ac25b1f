using System;

// These fill a contract's manifest. The compiler reads their arguments and never constructs them.

namespace Neo.SmartContract.Framework.Attributes;

[AttributeUsage(AttributeTargets.Method | AttributeTargets.Property)]
public class SafeAttribute : Attribute;

[AttributeUsage(AttributeTargets.Class, AllowMultiple = true)]
public class SupportedStandardsAttribute : Attribute
{
    public SupportedStandardsAttribute(params string[] supportedStandards) { }
    public SupportedStandardsAttribute(params NepStandard[] supportedStandards) { }
}

[AttributeUsage(AttributeTargets.Class, AllowMultiple = true)]
public class ContractPermissionAttribute : Attribute
{
    /// <param name="methods">None means any.</param>
    public ContractPermissionAttribute(string contract, params string[] methods) { }
}

[AttributeUsage(AttributeTargets.Class, AllowMultiple = true)]
public class ContractTrustAttribute : Attribute
{
    public ContractTrustAttribute(string contractOrGroup) { }
}

[AttributeUsage(AttributeTargets.Class, AllowMultiple = true)]
public class ManifestExtraAttribute : Attribute
{
    public ManifestExtraAttribute(string key, string value) { }
    public ManifestExtraAttribute(string key, string value, string value2) { }
}

public class ContractAuthorAttribute : ManifestExtraAttribute
{
    public ContractAuthorAttribute(string author) : base("Author", author) { }
    public ContractAuthorAttribute(string author, string email) : base("Author", author, email) { }
}

public class ContractEmailAttribute(string value) : ManifestExtraAttribute("E-mail", value);

public class ContractDescriptionAttribute(string value) : ManifestExtraAttribute("Description", value);

public class ContractVersionAttribute(string value) : ManifestExtraAttribute("Version", value);

public class ContractSourceCodeAttribute(string url) : ManifestExtraAttribute("Sourcecode", url);
