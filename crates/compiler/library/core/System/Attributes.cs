// Attribute, and those attributes that C# needs in order to compile this library.

namespace System
{
    public abstract class Attribute;

    public enum AttributeTargets
    {
        Class = 4,
        Constructor = 32,
        Method = 64,
        All = 32767,
    }

    public sealed class AttributeUsageAttribute : Attribute
    {
        public AttributeUsageAttribute(AttributeTargets validOn) { }

        public bool AllowMultiple { get; set; }
        public bool Inherited { get; set; }
    }

    public sealed class FlagsAttribute : Attribute;

    public sealed class ParamArrayAttribute : Attribute;
}

namespace System.Reflection
{
    public sealed class DefaultMemberAttribute : Attribute
    {
        public DefaultMemberAttribute(string memberName) { }
    }
}

namespace System.Runtime.InteropServices
{
    public sealed class InAttribute : Attribute;

    public sealed class OutAttribute : Attribute;
}

namespace System.Runtime.CompilerServices
{
    public sealed class ExtensionAttribute : Attribute;

    public sealed class IndexerNameAttribute : Attribute
    {
        public IndexerNameAttribute(string indexerName) { }
    }

    public enum MethodImplOptions
    {
        AggressiveInlining = 256,
    }

    public sealed class MethodImplAttribute : Attribute
    {
        public MethodImplAttribute(MethodImplOptions methodImplOptions) { }
    }
}
