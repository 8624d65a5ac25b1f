using System;
using System.Numerics;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Native;

namespace Neo.SmartContract.Framework.Services;

public static class Runtime
{
    public static extern TriggerType Trigger { [Syscall("System.Runtime.GetTrigger")] get; }
    public static extern string Platform { [Syscall("System.Runtime.Platform")] get; }

    [Obsolete("Use Transaction.")]
    public static extern object ScriptContainer { [Syscall("System.Runtime.GetScriptContainer")] get; }

    public static extern Transaction Transaction { [Syscall("System.Runtime.GetScriptContainer")] get; }

    public static extern UInt160 ExecutingScriptHash
    {
        [Syscall("System.Runtime.GetExecutingScriptHash")] get;
    }

    public static extern UInt160 CallingScriptHash { [Syscall("System.Runtime.GetCallingScriptHash")] get; }
    public static extern UInt160 EntryScriptHash { [Syscall("System.Runtime.GetEntryScriptHash")] get; }
    public static extern ulong Time { [Syscall("System.Runtime.GetTime")] get; }
    public static extern uint InvocationCounter { [Syscall("System.Runtime.GetInvocationCounter")] get; }
    public static extern long GasLeft { [Syscall("System.Runtime.GasLeft")] get; }
    public static extern byte AddressVersion { [Syscall("System.Runtime.GetAddressVersion")] get; }

    [Syscall("System.Runtime.GetNotifications")]
    public static extern Notification[] GetNotifications(UInt160? hash = null);

    [Syscall("System.Runtime.CheckWitness")]
    public static extern bool CheckWitness(UInt160 hash);

    [Syscall("System.Runtime.CheckWitness")]
    public static extern bool CheckWitness(ECPoint pubkey);

    [Syscall("System.Runtime.Log")]
    public static extern void Log(string message);

#if V3_7_OR_GREATER
    public static void Debug(string message) => DebugEvent.Raise(message);
#else
    [Syscall("System.Runtime.Notify")]
    public static extern void Notify(string eventName, object[] state);
#endif

    [Syscall("System.Runtime.BurnGas")]
    public static extern void BurnGas(long gas);

    [Syscall("System.Runtime.GetRandom")]
    public static extern BigInteger GetRandom();

    [Syscall("System.Runtime.GetNetwork")]
    public static extern uint GetNetwork();

    [Syscall("System.Runtime.LoadScript")]
    public static extern object LoadScript(ByteString script, CallFlags flags, params object[] args);

#if V3_6_OR_GREATER
    [Syscall("System.Runtime.CurrentSigners")]
    public static extern Signer[] CurrentSigners();
#endif
}

public enum TriggerType : byte
{
    OnPersist = 0x01,
    PostPersist = 0x02,
    Verification = 0x20,
    Application = 0x40,
    System = 0x03,
    All = 0x63,
}

/// <summary>Apart from Runtime, where the method has the name that the event needs.</summary>
internal static class DebugEvent
{
    private delegate void Handler(string message);

    private static event Handler Debug;

    public static void Raise(string message) => Debug(message);
}
