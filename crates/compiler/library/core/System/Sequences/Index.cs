using Pila;

namespace System;

public readonly struct Index : IEquatable<Index>
{
    /// <summary>Complemented when it counts from the end.</summary>
    private readonly int position;

    public Index(int value, bool fromEnd = false)
    {
        Require.NotNegative(value);
        position = fromEnd ? ~value : value;
    }

    public static Index Start => new(0);
    public static Index End => new(0, fromEnd: true);
    public static Index FromStart(int value) => new(value);
    public static Index FromEnd(int value) => new(value, fromEnd: true);
    public static implicit operator Index(int value) => new(value);

    public bool IsFromEnd => position < 0;
    public int Value => IsFromEnd ? ~position : position;

    public int GetOffset(int length) => IsFromEnd ? length - ~position : position;

    public bool Equals(Index other) => position == other.position;
    public override string ToString() => IsFromEnd ? "^" + Value.ToString() : Value.ToString();
}
