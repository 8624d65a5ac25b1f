// Subclasses add no fields, so that every exception has one layout.

namespace System;

public class SystemException : Exception
{
    private const string DefaultMessage = "System error.";

    public SystemException() : base(DefaultMessage) { }
    public SystemException(string message) : base(message ?? DefaultMessage) { }

    public SystemException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public class ApplicationException : Exception
{
    private const string DefaultMessage = "Error in the application.";

    public ApplicationException() : base(DefaultMessage) { }
    public ApplicationException(string message) : base(message ?? DefaultMessage) { }

    public ApplicationException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public class ArithmeticException : SystemException
{
    private const string DefaultMessage = "Overflow or underflow in the arithmetic operation.";

    public ArithmeticException() : base(DefaultMessage) { }
    public ArithmeticException(string message) : base(message ?? DefaultMessage) { }

    public ArithmeticException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public class OverflowException : ArithmeticException
{
    private const string DefaultMessage = "Arithmetic operation resulted in an overflow.";

    public OverflowException() : base(DefaultMessage) { }
    public OverflowException(string message) : base(message ?? DefaultMessage) { }

    public OverflowException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public class DivideByZeroException : ArithmeticException
{
    private const string DefaultMessage = "Attempted to divide by zero.";

    public DivideByZeroException() : base(DefaultMessage) { }
    public DivideByZeroException(string message) : base(message ?? DefaultMessage) { }

    public DivideByZeroException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public class FormatException : SystemException
{
    private const string DefaultMessage = "One of the identified items was in an invalid format.";

    public FormatException() : base(DefaultMessage) { }
    public FormatException(string message) : base(message ?? DefaultMessage) { }

    public FormatException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public sealed class IndexOutOfRangeException : SystemException
{
    private const string DefaultMessage = "Index was outside the bounds of the array.";

    public IndexOutOfRangeException() : base(DefaultMessage) { }
    public IndexOutOfRangeException(string message) : base(message ?? DefaultMessage) { }

    public IndexOutOfRangeException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public class InvalidCastException : SystemException
{
    private const string DefaultMessage = "Specified cast is not valid.";

    public InvalidCastException() : base(DefaultMessage) { }
    public InvalidCastException(string message) : base(message ?? DefaultMessage) { }

    public InvalidCastException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public class InvalidOperationException : SystemException
{
    private const string DefaultMessage = "Operation is not valid due to the current state of the object.";

    public InvalidOperationException() : base(DefaultMessage) { }
    public InvalidOperationException(string message) : base(message ?? DefaultMessage) { }

    public InvalidOperationException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public class NotImplementedException : SystemException
{
    private const string DefaultMessage = "The method or operation is not implemented.";

    public NotImplementedException() : base(DefaultMessage) { }
    public NotImplementedException(string message) : base(message ?? DefaultMessage) { }

    public NotImplementedException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public class NotSupportedException : SystemException
{
    private const string DefaultMessage = "Specified method is not supported.";

    public NotSupportedException() : base(DefaultMessage) { }
    public NotSupportedException(string message) : base(message ?? DefaultMessage) { }

    public NotSupportedException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public class NullReferenceException : SystemException
{
    private const string DefaultMessage = "Object reference not set to an instance of an object.";

    public NullReferenceException() : base(DefaultMessage) { }
    public NullReferenceException(string message) : base(message ?? DefaultMessage) { }

    public NullReferenceException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public class TimeoutException : SystemException
{
    private const string DefaultMessage = "The operation has timed out.";

    public TimeoutException() : base(DefaultMessage) { }
    public TimeoutException(string message) : base(message ?? DefaultMessage) { }

    public TimeoutException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public class UnauthorizedAccessException : SystemException
{
    private const string DefaultMessage = "Attempted to perform an unauthorized operation.";

    public UnauthorizedAccessException() : base(DefaultMessage) { }
    public UnauthorizedAccessException(string message) : base(message ?? DefaultMessage) { }

    public UnauthorizedAccessException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }
}

public sealed class TypeInitializationException : SystemException
{
    public TypeInitializationException(string fullTypeName, Exception innerException)
        : base("The type initializer for '" + fullTypeName + "' threw an exception.", innerException) { }
}
