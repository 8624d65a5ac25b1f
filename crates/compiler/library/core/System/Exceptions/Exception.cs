namespace System;

/// <summary>The compiler relies on these two fields, in this order.</summary>
public class Exception
{
    /// <summary>What nccs throws for an exception without a message.</summary>
    private const string DefaultMessage = "exception";

    private readonly string message;
    private readonly Exception innerException;

    public Exception() : this(DefaultMessage, null) { }
    public Exception(string message) : this(message, null) { }

    public Exception(string message, Exception innerException)
    {
        this.message = message ?? DefaultMessage;
        this.innerException = innerException;
    }

    public virtual string Message => message;
    public Exception InnerException => innerException;

    /// <summary>.NET's has the class's name and a stack trace, so the compiler refuses a call of this.</summary>
    public override string ToString() => Message;
}
