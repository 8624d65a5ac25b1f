using System;

// These say what code a call to an extern method becomes.

#if V3_0_3_OR_GREATER
namespace Neo.SmartContract.Framework.Attributes;
#else
namespace Neo.SmartContract.Framework;
#endif

[AttributeUsage(AttributeTargets.Method | AttributeTargets.Constructor, AllowMultiple = true)]
public class OpCodeAttribute : Attribute
{
    /// <param name="opData">The raw operand in hex, with its length prefix if it has one.</param>
    public OpCodeAttribute(OpCode opCode, string opData = "") { }
}

[AttributeUsage(AttributeTargets.Method | AttributeTargets.Constructor, AllowMultiple = true)]
public class SyscallAttribute : Attribute
{
    public SyscallAttribute(string method) { }
}

/// <summary>The class's extern methods call the contract with this big-endian hash.</summary>
[AttributeUsage(AttributeTargets.Class)]
public class ContractAttribute : Attribute
{
    public ContractAttribute(string hash) { }
}

/// <summary>The getter gives the hash in its class's [Contract].</summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Property)]
public class ContractHashAttribute : Attribute;
