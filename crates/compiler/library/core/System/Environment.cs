namespace System;

public static class Environment
{
    /// <summary>Iterators ask for this, to learn whether they may be their own enumerator.</summary>
    public static int CurrentManagedThreadId => 1;

    public static string NewLine => "\n";
}
