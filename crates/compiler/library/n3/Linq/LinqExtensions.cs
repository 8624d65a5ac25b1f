#if V3_7_OR_GREATER
using System;
using System.Collections.Generic;
using System.Numerics;

namespace Neo.SmartContract.Framework.Linq;

/// <summary>Unlike System.Linq's, these run at once, and a resulting sequence is an Array.</summary>
public static class LinqExtensions
{
    public static bool IsNullOrEmpty<T>(this IEnumerable<T> source) => source is null || !source.Any();

    public static bool Any<T>(this IEnumerable<T> source)
    {
        foreach (T _ in source) return true;
        return false;
    }

    public static bool Any<T>(this IEnumerable<T> source, Predicate<T> predicate)
    {
        foreach (T item in source)
            if (predicate(item)) return true;
        return false;
    }

    public static bool All<T>(this IEnumerable<T> source, Predicate<T> predicate)
    {
        foreach (T item in source)
            if (!predicate(item)) return false;
        return true;
    }

    public static bool Contains<T>(this IEnumerable<T> source, T value)
    {
        foreach (T item in source)
            if (EqualityComparer<T>.Default.Equals(item, value)) return true;
        return false;
    }

    public static T FirstOrDefault<T>(this IEnumerable<T> source, Predicate<T> predicate, T defaultValue)
    {
        foreach (T item in source)
            if (predicate(item)) return item;
        return defaultValue;
    }

    public static int Count<T>(this IEnumerable<T> source)
    {
        int count = 0;
        foreach (T _ in source) count++;
        return count;
    }

    public static int Count<T>(this IEnumerable<T> source, Predicate<T> predicate)
    {
        int count = 0;
        foreach (T item in source)
            if (predicate(item)) count++;
        return count;
    }

    public static TAccumulate Aggregate<TSource, TAccumulate>(
        this IEnumerable<TSource> source, TAccumulate seed, Func<TAccumulate, TSource, TAccumulate> func)
    {
        foreach (TSource item in source) seed = func(seed, item);
        return seed;
    }

    // As with nccs, and unlike in System.Linq, a sum that its type cannot hold wraps, also in an average.
    public static int Sum(this IEnumerable<int> source) => int.CreateTruncating(Total(source).Sum);
    public static long Sum(this IEnumerable<long> source) => long.CreateTruncating(Total(source).Sum);
    public static BigInteger Sum(this IEnumerable<BigInteger> source) => Total(source).Sum;

    public static int Sum<T>(this IEnumerable<T> source, Func<T, int> selector) =>
        int.CreateTruncating(Total(source, selector).Sum);

    public static long Sum<T>(this IEnumerable<T> source, Func<T, long> selector) =>
        long.CreateTruncating(Total(source, selector).Sum);

    public static BigInteger Sum<T>(this IEnumerable<T> source, Func<T, BigInteger> selector) =>
        Total(source, selector).Sum;

    public static int Average(this IEnumerable<int> source) => Total(source).IntMean;
    public static long Average(this IEnumerable<long> source) => Total(source).LongMean;
    public static BigInteger Average(this IEnumerable<BigInteger> source) => Total(source).Mean;

    public static int Average<T>(this IEnumerable<T> source, Func<T, int> selector) =>
        Total(source, selector).IntMean;

    public static long Average<T>(this IEnumerable<T> source, Func<T, long> selector) =>
        Total(source, selector).LongMean;

    public static BigInteger Average<T>(this IEnumerable<T> source, Func<T, BigInteger> selector) =>
        Total(source, selector).Mean;

    public static IEnumerable<TResult> Select<TSource, TResult>(
        this IEnumerable<TSource> source, Func<TSource, TResult> selector)
    {
        var results = new List<TResult>();
        foreach (TSource item in source) results.Add(selector(item));
        return results;
    }

    public static IEnumerable<T> Where<T>(this IEnumerable<T> source, Predicate<T> predicate)
    {
        var kept = new List<T>();
        foreach (T item in source)
            if (predicate(item)) kept.Add(item);
        return kept;
    }

    public static IEnumerable<T> Skip<T>(this IEnumerable<T> source, int count)
    {
        var kept = new List<T>();
        foreach (T item in source)
        {
            if (count > 0) count--;
            else kept.Add(item);
        }
        return kept;
    }

    public static IEnumerable<T> Take<T>(this IEnumerable<T> source, int count)
    {
        var kept = new List<T>();
        if (count <= 0) return kept;
        foreach (T item in source)
        {
            kept.Add(item);
            // Stop now, so that an iterator is not moved past what was taken.
            if (kept.Count == count) break;
        }
        return kept;
    }

    public static Map<TKey, TValue> ToMap<TSource, TKey, TValue>(
        this IEnumerable<TSource> source,
        Func<TSource, TKey> keySelector,
        Func<TSource, TValue> elementSelector)
    {
        var map = new Map<TKey, TValue>();
        foreach (TSource item in source) map[keySelector(item)] = elementSelector(item);
        return map;
    }

    // Every integer type is the same item, so a cast through object reads any of them as a BigInteger.
    private static Tally Total<TNumber>(IEnumerable<TNumber> source)
    {
        BigInteger sum = 0, count = 0;
        foreach (TNumber number in source)
        {
            sum += (BigInteger)(object)number;
            count++;
        }
        return new Tally(sum, count);
    }

    private static Tally Total<T, TNumber>(IEnumerable<T> source, Func<T, TNumber> selector)
    {
        BigInteger sum = 0, count = 0;
        foreach (T item in source)
        {
            sum += (BigInteger)(object)selector(item);
            count++;
        }
        return new Tally(sum, count);
    }

    private readonly struct Tally(BigInteger sum, BigInteger count)
    {
        public BigInteger Sum => sum;
        public BigInteger Mean => sum / Count;
        public int IntMean => (int)(int.CreateTruncating(sum) / Count);
        public long LongMean => (long)(long.CreateTruncating(sum) / Count);

        private BigInteger Count => count != 0 ? count : throw new InvalidOperationException("no items");
    }
}
#endif
