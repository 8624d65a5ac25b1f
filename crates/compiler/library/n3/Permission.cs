#if V3_7_OR_GREATER
using System;

namespace Neo.SmartContract.Framework;

public static class Permission
{
    [Obsolete("Use Any.")]
    public const string WildCard = "*";

    public const string Any = "*";
}

public static class Method
{
    [Obsolete("Use Any.")]
    public const string WildCard = "*";

    public const string Any = "*";
    public const string OnNEP17Payment = "onNEP17Payment";
    public const string OnNEP11Payment = "onNEP11Payment";
    public const string OnOracleResponse = "onOracleResponse";
}
#endif
