using Pila;

namespace System.Runtime.CompilerServices;

/// <summary>What C# turns <c>$"…"</c> into. All is inlined, so that it is never built.</summary>
public struct DefaultInterpolatedStringHandler
{
    /// <summary>Null before the first piece, which saves a CAT; then unconverted until the end.</summary>
    private string text;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public DefaultInterpolatedStringHandler(int literalLength, int formattedCount) => text = null;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void AppendLiteral(string value) => Append(value);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void AppendFormatted(string value) => Append(Bytes.OrEmpty(value));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void AppendFormatted(ReadOnlySpan<char> value) => Append(value.Utf8);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void AppendFormatted<T>(T value)
    {
        if (Known.IsChar<T>()) Append(Bytes.Encode(Vm.As<T, char>(value)));
        else AppendFormatted(Values.Text(value));
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void AppendFormatted<T>(T value, int alignment) =>
        Append(NumberFormat.Aligned(Bytes.OrEmpty(Values.Text(value)), alignment));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void AppendFormatted<T>(T value, string format) => AppendFormatted(NumberFormat.OfValue(value, format));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void AppendFormatted<T>(T value, int alignment, string format) =>
        AppendFormatted(NumberFormat.OfValue(value, format), alignment);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public string ToStringAndClear()
    {
        string whole = Vm.ToText(Bytes.OrEmpty(text));
        text = null;
        return whole;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Append(object bytes) => text = (string)(text is null ? bytes : Vm.Cat(text, bytes));
}
