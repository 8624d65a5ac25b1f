using System;
using System.Numerics;
using Neo.SmartContract.Framework.Attributes;

namespace Pila
{
    /// <summary>The one native method used here. Any other would add a permission to manifests.</summary>
    [Contract("0xacce6fd80d44e1796aa0c2c625e9e4e0ce39efc0")]
    internal static class StdLib
    {
#pragma warning disable CS0626 // The class's attribute says where the method is.
        public static extern string Itoa(BigInteger value);
#pragma warning restore CS0626
    }
}

namespace Neo.SmartContract.Framework.Attributes
{
    /// <summary>The framework's attribute, repeated because a core library can reference nothing.</summary>
    [AttributeUsage(AttributeTargets.Class)]
    internal sealed class ContractAttribute : Attribute
    {
        public ContractAttribute(string hash) { }
    }
}
