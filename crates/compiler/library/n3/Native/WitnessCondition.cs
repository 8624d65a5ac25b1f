#if V3_3_OR_GREATER
// The VM supplies these as arrays, so the order of their fields is fixed.

namespace Neo.SmartContract.Framework.Native;

public abstract class WitnessCondition
{
    public WitnessConditionType Type;
}

public enum WitnessConditionType : byte
{
    Boolean = 0x00,
    Not = 0x01,
    And = 0x02,
    Or = 0x03,
    ScriptHash = 0x18,
    Group = 0x19,
    CalledByEntry = 0x20,
    CalledByContract = 0x28,
    CalledByGroup = 0x29,
}

public class BooleanCondition : WitnessCondition
{
    public bool Expression;
}

public class NotCondition : WitnessCondition
{
    public WitnessCondition Expression;
}

public class AndCondition : WitnessCondition
{
    public WitnessCondition[] Expressions;
}

public class OrCondition : WitnessCondition
{
    public WitnessCondition[] Expressions;
}

public class ScriptHashCondition : WitnessCondition
{
    public UInt160 Hash;
}

public class GroupCondition : WitnessCondition
{
    public ECPoint Group;
}

public class CalledByContractCondition : WitnessCondition
{
    public UInt160 Hash;
}

public class CalledByGroupCondition : WitnessCondition
{
    public ECPoint Group;
}
#endif
