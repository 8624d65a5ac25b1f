package io.neow3j.devpack.constants;

import pila.Since;

@Since("3.18")
public class WitnessRuleConditionType {
    public static final byte Boolean = 0x00;
    public static final byte Not = 0x01;
    public static final byte And = 0x02;
    public static final byte Or = 0x03;
    public static final byte ScriptHash = 0x18;
    public static final byte Group = 0x19;
    public static final byte CalledByEntry = 0x20;
    public static final byte CalledByContract = 0x28;
    public static final byte CalledByGroup = 0x29;
}
