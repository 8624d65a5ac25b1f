package io.neow3j.devpack.constants;

public class CallFlags {
    public static final byte None = 0;
    public static final byte ReadStates = 1;
    public static final byte WriteStates = 1 << 1;
    public static final byte AllowCall = 1 << 2;
    public static final byte AllowNotify = 1 << 3;
    public static final byte States = ReadStates | WriteStates;
    public static final byte ReadOnly = ReadStates | AllowCall;
    public static final byte All = States | AllowCall | AllowNotify;
}
