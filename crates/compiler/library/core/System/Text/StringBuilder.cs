using Pila;

namespace System.Text;

public sealed class StringBuilder
{
    /// <summary>Left as CAT gives it, and converted only when read.</summary>
    private object bytes;

    public StringBuilder() => bytes = "";
    public StringBuilder(string value) => bytes = Bytes.OrEmpty(value);
    public StringBuilder(int capacity) : this(null, capacity) { }
    public StringBuilder(string value, int capacity) : this(value) => Require.NotNegative(capacity);

    public int Length
    {
        get => Vm.AsInt(Vm.Size(bytes));
        set
        {
            Require.NotNegative(value);
            bytes = value <= Length
                ? Vm.Left(bytes, value)
                : Vm.Cat(bytes, Bytes.Repeat("\0", value - Vm.Size(bytes)));
        }
    }

    [Runtime.CompilerServices.IndexerName("Chars")]
    public char this[int index] => Vm.ByteAt(bytes, index);

    public StringBuilder Append(string value) => AppendBytes(Bytes.OrEmpty(value));
    public StringBuilder Append(char value) => AppendBytes(Bytes.Encode(value));
    public StringBuilder Append(StringBuilder value) => value is null ? this : AppendBytes(value.bytes);
    public StringBuilder Append(char[] value) => Append(string.New(value));
    public StringBuilder Append(object value) => Append(Values.Text(value));
    public StringBuilder Append(bool value) => AppendBytes(value.ToString());
    public StringBuilder Append(sbyte value) => AppendBytes(value.ToString());
    public StringBuilder Append(byte value) => AppendBytes(value.ToString());
    public StringBuilder Append(short value) => AppendBytes(value.ToString());
    public StringBuilder Append(ushort value) => AppendBytes(value.ToString());
    public StringBuilder Append(int value) => AppendBytes(value.ToString());
    public StringBuilder Append(uint value) => AppendBytes(value.ToString());
    public StringBuilder Append(long value) => AppendBytes(value.ToString());
    public StringBuilder Append(ulong value) => AppendBytes(value.ToString());
    public StringBuilder Append(char value, int repeatCount) => AppendBytes(string.New(value, repeatCount));

    public StringBuilder AppendLine() => AppendBytes(Environment.NewLine);
    public StringBuilder AppendLine(string value) => Append(value).AppendLine();

    // By the time these are called, the handler has appended every piece.
    public StringBuilder Append(ref AppendInterpolatedStringHandler handler) => this;
    public StringBuilder AppendLine(ref AppendInterpolatedStringHandler handler) => AppendLine();

    public StringBuilder Insert(int index, string value) => Holding(ToString().Insert(index, value ?? ""));
    public StringBuilder Insert(int index, char value) => Insert(index, value.ToString());
    public StringBuilder Remove(int startIndex, int length) => Holding(ToString().Remove(startIndex, length));
    public StringBuilder Replace(char oldChar, char newChar) => Holding(ToString().Replace(oldChar, newChar));

    public StringBuilder Replace(string oldValue, string newValue) =>
        Holding(ToString().Replace(oldValue, newValue));

    public StringBuilder Clear() => Holding("");

    public override string ToString() => Vm.ToText(bytes);
    public string ToString(int startIndex, int length) => ToString().Substring(startIndex, length);

    private StringBuilder AppendBytes(object more) => Holding(Vm.Cat(bytes, more));

    private StringBuilder Holding(object newBytes)
    {
        bytes = newBytes;
        return this;
    }

    /// <summary>What C# turns <c>builder.Append($"…")</c> into.</summary>
    public readonly struct AppendInterpolatedStringHandler
    {
        private readonly StringBuilder builder;

        public AppendInterpolatedStringHandler(
            int literalLength, int formattedCount, StringBuilder stringBuilder) => builder = stringBuilder;

        public void AppendLiteral(string value) => builder.AppendBytes(value);
        public void AppendFormatted(string value) => builder.Append(value);
        public void AppendFormatted<T>(T value) => builder.Append(Values.Text(value));
    }
}
