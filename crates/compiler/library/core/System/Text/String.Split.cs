using System.Numerics;
using System.Runtime.CompilerServices;
using Pila;

namespace System;

public sealed partial class String
{
    public string[] Split(char separator, StringSplitOptions options = StringSplitOptions.None) =>
        Tidied(SplitAt(Bytes.Encode(separator)), options);

    public string[] Split(string separator, StringSplitOptions options = StringSplitOptions.None) =>
        Tidied(IsNullOrEmpty(separator) ? new[] { this } : SplitAt(separator), options);

    public string[] Split(params char[] separator) => Split(separator, StringSplitOptions.None);
    public string[] Split(ReadOnlySpan<char> separator) => Split(separator.ToArray());

    public string[] Split(char[] separator, StringSplitOptions options)
    {
        if (MeansWhiteSpace(separator)) separator = " \t\n\v\f\r".ToCharArray();
        string text = this;
        for (int i = 1; i < separator.Length; i++) text = text.Replace(separator[i], separator[0]);
        return text.Split(separator[0], options);
    }

    /// <summary>At each place, the first separator that is found there counts.</summary>
    public string[] Split(string[] separator, StringSplitOptions options)
    {
        if (separator is null || separator.Length == 0) return Split((char[])null, options);
        if (separator.Length == 1) return Split(separator[0], options);
        // No UTF-8 text has this byte.
        object mark = new byte[] { 0xff }, marked = "";
        BigInteger start = 0;
        while (true)
        {
            BigInteger first = Length, size = 0;
            foreach (string candidate in separator)
            {
                int at = IsNullOrEmpty(candidate) ? -1 : Bytes.Find(this, candidate, start);
                if (at >= 0 && at < first) (first, size) = (at, candidate.Length);
            }
            marked = Vm.Cat(marked, Bytes.Between(this, start, first));
            if (size == 0) return Tidied(Vm.ToText(marked).SplitAt(mark), options);
            (marked, start) = (Vm.Cat(marked, mark), first + size);
        }
    }

    private string[] SplitAt(object mark)
    {
        BigInteger count = 1, start = 0;
        for (int at; (at = Bytes.Find(this, mark, start)) >= 0; start = at + Vm.Size(mark)) count++;
        var pieces = new string[Vm.AsInt(count)];
        start = 0;
        for (int i = 0; i < pieces.Length; i++)
        {
            int end = Bytes.Find(this, mark, start);
            if (end < 0) end = Length;
            pieces[i] = Vm.ToText(Bytes.Between(this, start, end));
            start = end + Vm.Size(mark);
        }
        return pieces;
    }

    // Small enough to inline, so that a contract that passes no options carries no code for them.
    private static string[] Tidied(string[] pieces, StringSplitOptions options) =>
        options == StringSplitOptions.None ? pieces : WithOptions(pieces, options);

    private static string[] WithOptions(string[] pieces, StringSplitOptions options)
    {
        int kept = 0;
        foreach (string piece in pieces)
        {
            string text = (options & StringSplitOptions.TrimEntries) != 0 ? piece.Trim() : piece;
            bool isDropped = text.Length == 0 && (options & StringSplitOptions.RemoveEmptyEntries) != 0;
            if (!isDropped) pieces[kept++] = text;
        }
        return kept == pieces.Length ? pieces : RuntimeHelpers.Slice(pieces, 0, kept);
    }
}

[Flags]
public enum StringSplitOptions
{
    None = 0,
    RemoveEmptyEntries = 1,
    TrimEntries = 2,
}
