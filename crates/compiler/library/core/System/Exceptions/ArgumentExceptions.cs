namespace System;

/// <summary>The parameter's name goes into the message, as there is no field for it.</summary>
public class ArgumentException : SystemException
{
    private const string DefaultMessage = "Value does not fall within the expected range.";

    public ArgumentException() : base(DefaultMessage) { }
    public ArgumentException(string message) : base(message ?? DefaultMessage) { }

    public ArgumentException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }

    public ArgumentException(string message, string paramName) : base(Naming(message, paramName)) { }

    public ArgumentException(string message, string paramName, Exception innerException)
        : base(Naming(message, paramName), innerException) { }

    private static string Naming(string message, string paramName)
    {
        message ??= DefaultMessage;
        return string.IsNullOrEmpty(paramName) ? message : message + " (Parameter '" + paramName + "')";
    }
}

public class ArgumentNullException : ArgumentException
{
    private const string DefaultMessage = "Value cannot be null.";

    public ArgumentNullException() : base(DefaultMessage) { }
    public ArgumentNullException(string paramName) : base(DefaultMessage, paramName) { }

    public ArgumentNullException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }

    public ArgumentNullException(string paramName, string message)
        : base(message ?? DefaultMessage, paramName) { }

    public static void ThrowIfNull(object argument, string paramName)
    {
        if (argument is null) throw new ArgumentNullException(paramName);
    }
}

public class ArgumentOutOfRangeException : ArgumentException
{
    private const string DefaultMessage = "Specified argument was out of the range of valid values.";

    public ArgumentOutOfRangeException() : base(DefaultMessage) { }
    public ArgumentOutOfRangeException(string paramName) : base(DefaultMessage, paramName) { }

    public ArgumentOutOfRangeException(string message, Exception innerException)
        : base(message ?? DefaultMessage, innerException) { }

    public ArgumentOutOfRangeException(string paramName, string message)
        : base(message ?? DefaultMessage, paramName) { }
}
