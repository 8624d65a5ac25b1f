namespace Neo.SmartContract.Framework.Services.Neo;

public static class Runtime
{
    public static extern TriggerType Trigger { [Syscall("Neo.Runtime.GetTrigger")] get; }
    public static extern uint Time { [Syscall("Neo.Runtime.GetTime")] get; }

    [Syscall("Neo.Runtime.CheckWitness")]
    public static extern bool CheckWitness(byte[] hashOrPubkey);

    [Syscall("Neo.Runtime.Notify")]
    public static extern void Notify(params object[] state);

    [Syscall("Neo.Runtime.Log")]
    public static extern void Log(string message);
}

public enum TriggerType : byte
{
    Verification = 0x00,
    VerificationR = 0x01,
    Application = 0x10,
    ApplicationR = 0x11,
}
