using System;

// These say what code a call to an extern method becomes.

namespace Neo.SmartContract.Framework;

[AttributeUsage(AttributeTargets.Method | AttributeTargets.Constructor, AllowMultiple = true)]
public class OpCodeAttribute(OpCode opCode, string opData = "") : Attribute
{
    public OpCode OpCode => opCode;
    public string OpData => opData;
}

[AttributeUsage(AttributeTargets.Method | AttributeTargets.Constructor, AllowMultiple = true)]
public class SyscallAttribute(string method) : Attribute
{
    public string Method => method;
}

/// <summary>Raw code, in hex. With none, the method is a cast.</summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Constructor, AllowMultiple = true)]
public class ScriptAttribute(string script = "") : Attribute
{
    public string Script => script;
}

/// <summary>How releases before 2.9.3 mark a cast.</summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Constructor)]
public class NonemitAttribute : Attribute;

/// <summary>A call to another contract. A hash given as text is big-endian.</summary>
[AttributeUsage(AttributeTargets.Method)]
public class AppcallAttribute(byte[] scriptHash) : Attribute
{
    public AppcallAttribute(string scriptHash) : this(scriptHash.HexToBytes().Reverse()) { }

    public byte[] ScriptHash => scriptHash;
}

/// <summary>The argument must be a literal, which the compiler converts.</summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Constructor)]
public class NonemitWithConvertAttribute(ConvertMethod method) : Attribute
{
    public ConvertMethod Method => method;
}

public enum ConvertMethod
{
    HexToBytes = 0,
    ToScriptHash = 1,
    ToBigInteger = 2,
}
