using Neo.SmartContract.Framework.Attributes;

namespace Neo.SmartContract.Framework;

public static class ExecutionEngine
{
    [OpCode(OpCode.ASSERT)]
    public static extern void Assert(bool condition);

#if V3_6_OR_GREATER
    [OpCode(OpCode.ASSERTMSG)]
    public static extern void Assert(bool condition, string message);
#else
    // Contracts for these releases put hashes into messages. ASSERTMSG faults on a message that is not
    // UTF-8, even if the condition holds.
    public static void Assert(bool condition, string message)
    {
        if (!condition) Abort(message);
    }
#endif

    [OpCode(OpCode.ABORT)]
    public static extern void Abort();

    [OpCode(OpCode.ABORTMSG)]
    public static extern void Abort(string message);
}
