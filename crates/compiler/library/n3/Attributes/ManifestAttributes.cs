using System;

// These fill a contract's manifest. The compiler reads their arguments and never constructs them.

#if V3_0_3_OR_GREATER
namespace Neo.SmartContract.Framework.Attributes;
#else
namespace Neo.SmartContract.Framework;
#endif

[AttributeUsage(AttributeTargets.Method | AttributeTargets.Property)]
public class SafeAttribute : Attribute;

[AttributeUsage(AttributeTargets.Class, AllowMultiple = true)]
public class SupportedStandardsAttribute : Attribute
{
    public SupportedStandardsAttribute(params string[] supportedStandards) { }
#if V3_7_OR_GREATER
    public SupportedStandardsAttribute(params NepStandard[] supportedStandards) { }
#endif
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

#if V3_7_OR_GREATER
public class ContractAuthorAttribute : ManifestExtraAttribute
{
    public ContractAuthorAttribute(string author) : base("Author", author) { }
    public ContractAuthorAttribute(string author, string email) : base("Author", author, email) { }
}

public class ContractEmailAttribute(string value) : ManifestExtraAttribute("E-mail", value);

public class ContractDescriptionAttribute(string value) : ManifestExtraAttribute("Description", value);

public class ContractVersionAttribute(string value) : ManifestExtraAttribute("Version", value);

public class ContractSourceCodeAttribute(string url) : ManifestExtraAttribute("Sourcecode", url);
#else
/// <summary>Fills in the NEF's source.</summary>
[AttributeUsage(AttributeTargets.Class)]
public class ContractSourceCodeAttribute : Attribute
{
    public ContractSourceCodeAttribute(string url) { }
}
#endif
