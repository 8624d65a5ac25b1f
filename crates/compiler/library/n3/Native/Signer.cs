#if V3_3_OR_GREATER
using System;

// The VM supplies these as arrays, so the order of their fields is fixed.

namespace Neo.SmartContract.Framework.Native;

public class Signer
{
    public UInt160 Account;
    public WitnessScope Scopes;
    public UInt160[] AllowedContracts;
    public ECPoint[] AllowedGroups;
    public WitnessRule[] Rules;
}

[Flags]
public enum WitnessScope : byte
{
    None = 0x00,
    CalledByEntry = 0x01,
    CustomContracts = 0x10,
    CustomGroups = 0x20,
    WitnessRules = 0x40,
    Global = 0x80,
}

public class WitnessRule
{
    public WitnessRuleAction Action;
    public WitnessCondition Condition;
}

public enum WitnessRuleAction : byte
{
    Deny = 0x00,
    Allow = 0x01,
}
#endif
