using System.Collections;
using System.Collections.Generic;
using Neo.SmartContract.Framework.Attributes;

namespace Neo.SmartContract.Framework.Services;

// An iterator is enumerated as if it were an array: the core library's cursor tells the two apart.

public class Iterator : IApiInterface, IEnumerable
{
    [Syscall("System.Iterator.Next")]
    public extern bool Next();

    public extern object Value { [Syscall("System.Iterator.Value")] get; }

    IEnumerator IEnumerable.GetEnumerator() =>
        ((IEnumerable<object>)Item.AsArray<object>(this)).GetEnumerator();
}

public class Iterator<T> : Iterator, IEnumerable<T>
{
    public new extern T Value { [Syscall("System.Iterator.Value")] get; }

    IEnumerator<T> IEnumerable<T>.GetEnumerator() => ((IEnumerable<T>)Item.AsArray<T>(this)).GetEnumerator();
}
