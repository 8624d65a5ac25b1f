package io.neow3j.devpack.constants;

import pila.Since;

@Since("3.18")
public class WitnessRuleAction {
    public static final byte Deny = 0;
    public static final byte Allow = 1;
}
