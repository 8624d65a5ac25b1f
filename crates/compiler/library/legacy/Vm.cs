namespace Neo.VM;

/// <summary>
/// Keeps this namespace in being. Before 2.10 it had <c>OpCode</c>, so many contracts import it. They
/// import the framework's too, where a second <c>OpCode</c> would be ambiguous.
/// </summary>
internal static class Namespace;
