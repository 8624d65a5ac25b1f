using Pila;

namespace System;

public struct ValueTuple<T1> : IEquatable<ValueTuple<T1>>
{
    public T1 Item1;

    public ValueTuple(T1 item1)
    {
        Item1 = item1;
    }

    public bool Equals(ValueTuple<T1> other) => Values.AreEqual(Item1, other.Item1);

    public override string ToString() => $"({Item1})";
}

public struct ValueTuple<T1, T2> : IEquatable<ValueTuple<T1, T2>>
{
    public T1 Item1;
    public T2 Item2;

    public ValueTuple(T1 item1, T2 item2)
    {
        Item1 = item1;
        Item2 = item2;
    }

    public bool Equals(ValueTuple<T1, T2> other) =>
        Values.AreEqual(Item1, other.Item1) && Values.AreEqual(Item2, other.Item2);

    public override string ToString() => $"({Item1}, {Item2})";
}

public struct ValueTuple<T1, T2, T3> : IEquatable<ValueTuple<T1, T2, T3>>
{
    public T1 Item1;
    public T2 Item2;
    public T3 Item3;

    public ValueTuple(T1 item1, T2 item2, T3 item3)
    {
        Item1 = item1;
        Item2 = item2;
        Item3 = item3;
    }

    public bool Equals(ValueTuple<T1, T2, T3> other) =>
        Values.AreEqual(Item1, other.Item1) && Values.AreEqual(Item2, other.Item2)
        && Values.AreEqual(Item3, other.Item3);

    public override string ToString() => $"({Item1}, {Item2}, {Item3})";
}

public struct ValueTuple<T1, T2, T3, T4> : IEquatable<ValueTuple<T1, T2, T3, T4>>
{
    public T1 Item1;
    public T2 Item2;
    public T3 Item3;
    public T4 Item4;

    public ValueTuple(T1 item1, T2 item2, T3 item3, T4 item4)
    {
        Item1 = item1;
        Item2 = item2;
        Item3 = item3;
        Item4 = item4;
    }

    public bool Equals(ValueTuple<T1, T2, T3, T4> other) =>
        Values.AreEqual(Item1, other.Item1) && Values.AreEqual(Item2, other.Item2)
        && Values.AreEqual(Item3, other.Item3) && Values.AreEqual(Item4, other.Item4);

    public override string ToString() => $"({Item1}, {Item2}, {Item3}, {Item4})";
}

public struct ValueTuple<T1, T2, T3, T4, T5> : IEquatable<ValueTuple<T1, T2, T3, T4, T5>>
{
    public T1 Item1;
    public T2 Item2;
    public T3 Item3;
    public T4 Item4;
    public T5 Item5;

    public ValueTuple(T1 item1, T2 item2, T3 item3, T4 item4, T5 item5)
    {
        Item1 = item1;
        Item2 = item2;
        Item3 = item3;
        Item4 = item4;
        Item5 = item5;
    }

    public bool Equals(ValueTuple<T1, T2, T3, T4, T5> other) =>
        Values.AreEqual(Item1, other.Item1) && Values.AreEqual(Item2, other.Item2)
        && Values.AreEqual(Item3, other.Item3) && Values.AreEqual(Item4, other.Item4)
        && Values.AreEqual(Item5, other.Item5);

    public override string ToString() => $"({Item1}, {Item2}, {Item3}, {Item4}, {Item5})";
}

public struct ValueTuple<T1, T2, T3, T4, T5, T6> : IEquatable<ValueTuple<T1, T2, T3, T4, T5, T6>>
{
    public T1 Item1;
    public T2 Item2;
    public T3 Item3;
    public T4 Item4;
    public T5 Item5;
    public T6 Item6;

    public ValueTuple(T1 item1, T2 item2, T3 item3, T4 item4, T5 item5, T6 item6)
    {
        Item1 = item1;
        Item2 = item2;
        Item3 = item3;
        Item4 = item4;
        Item5 = item5;
        Item6 = item6;
    }

    public bool Equals(ValueTuple<T1, T2, T3, T4, T5, T6> other) =>
        Values.AreEqual(Item1, other.Item1) && Values.AreEqual(Item2, other.Item2)
        && Values.AreEqual(Item3, other.Item3) && Values.AreEqual(Item4, other.Item4)
        && Values.AreEqual(Item5, other.Item5) && Values.AreEqual(Item6, other.Item6);

    public override string ToString() => $"({Item1}, {Item2}, {Item3}, {Item4}, {Item5}, {Item6})";
}

public struct ValueTuple<T1, T2, T3, T4, T5, T6, T7> : IEquatable<ValueTuple<T1, T2, T3, T4, T5, T6, T7>>
{
    public T1 Item1;
    public T2 Item2;
    public T3 Item3;
    public T4 Item4;
    public T5 Item5;
    public T6 Item6;
    public T7 Item7;

    public ValueTuple(T1 item1, T2 item2, T3 item3, T4 item4, T5 item5, T6 item6, T7 item7)
    {
        Item1 = item1;
        Item2 = item2;
        Item3 = item3;
        Item4 = item4;
        Item5 = item5;
        Item6 = item6;
        Item7 = item7;
    }

    public bool Equals(ValueTuple<T1, T2, T3, T4, T5, T6, T7> other) =>
        Values.AreEqual(Item1, other.Item1) && Values.AreEqual(Item2, other.Item2)
        && Values.AreEqual(Item3, other.Item3) && Values.AreEqual(Item4, other.Item4)
        && Values.AreEqual(Item5, other.Item5) && Values.AreEqual(Item6, other.Item6)
        && Values.AreEqual(Item7, other.Item7);

    public override string ToString() => $"({Item1}, {Item2}, {Item3}, {Item4}, {Item5}, {Item6}, {Item7})";
}

public struct ValueTuple<T1, T2, T3, T4, T5, T6, T7, TRest>
    : IEquatable<ValueTuple<T1, T2, T3, T4, T5, T6, T7, TRest>>
{
    public T1 Item1;
    public T2 Item2;
    public T3 Item3;
    public T4 Item4;
    public T5 Item5;
    public T6 Item6;
    public T7 Item7;
    public TRest Rest;

    public ValueTuple(T1 item1, T2 item2, T3 item3, T4 item4, T5 item5, T6 item6, T7 item7, TRest rest)
    {
        Item1 = item1;
        Item2 = item2;
        Item3 = item3;
        Item4 = item4;
        Item5 = item5;
        Item6 = item6;
        Item7 = item7;
        Rest = rest;
    }

    public bool Equals(ValueTuple<T1, T2, T3, T4, T5, T6, T7, TRest> other) =>
        Values.AreEqual(Item1, other.Item1) && Values.AreEqual(Item2, other.Item2)
        && Values.AreEqual(Item3, other.Item3) && Values.AreEqual(Item4, other.Item4)
        && Values.AreEqual(Item5, other.Item5) && Values.AreEqual(Item6, other.Item6)
        && Values.AreEqual(Item7, other.Item7) && Values.AreEqual(Rest, other.Rest);

    /// <summary>The rest supplies the closing parenthesis.</summary>
    public override string ToString() =>
        $"({Item1}, {Item2}, {Item3}, {Item4}, {Item5}, {Item6}, {Item7}, {Rest.ToString().Substring(1)}";
}
