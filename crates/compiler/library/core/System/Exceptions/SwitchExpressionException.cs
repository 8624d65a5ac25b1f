namespace System.Runtime.CompilerServices;

public sealed class SwitchExpressionException : InvalidOperationException
{
    private const string DefaultMessage = "Non-exhaustive switch expression failed to match its input.";

    public SwitchExpressionException() : base(DefaultMessage) { }
    public SwitchExpressionException(string message) : base(message ?? DefaultMessage) { }

    public SwitchExpressionException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }

    /// <summary>The value is left out of the message: writing it could add a call to StdLib.</summary>
    public SwitchExpressionException(object unmatchedValue) : base(DefaultMessage) { }
    public SwitchExpressionException(Exception innerException) : base(DefaultMessage, innerException) { }
}
