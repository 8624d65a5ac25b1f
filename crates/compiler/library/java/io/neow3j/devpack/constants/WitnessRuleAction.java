package io.neow3j.devpack.constants;

public class WitnessRuleAction {
    public static final byte Deny = 0;
    public static final byte Allow = 1;
}
