package io.neow3j.devpack.constants;

public class TriggerType {
    public static final byte OnPersist = 0x01;
    public static final byte PostPersist = 0x02;
    public static final byte Verification = 0x20;
    public static final byte Application = 0x40;
    public static final byte System = OnPersist | PostPersist;
    public static final byte All = OnPersist | PostPersist | Verification | Application;
}
