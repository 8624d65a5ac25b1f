using Neo.SmartContract.Framework.Attributes;

namespace Neo.SmartContract.Framework;

public static class ExecutionEngine
{
    [OpCode(OpCode.ASSERT)]
    public static extern void Assert(bool condition);

    [OpCode(OpCode.ASSERTMSG)]
    public static extern void Assert(bool condition, string message);

    [OpCode(OpCode.ABORT)]
    public static extern void Abort();

    [OpCode(OpCode.ABORTMSG)]
    public static extern void Abort(string message);
}
