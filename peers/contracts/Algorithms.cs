using System.Numerics;
using Neo.SmartContract.Framework;

public class Order
{
    public int Price;
    public int Amount;
}

// Methods that only compute.
public class Algorithms : SmartContract
{
    // The cheapest way across a square grid of tolls, by relaxing its cells until none improves.
    public static int Route(int side)
    {
        var costs = new int[side * side];
        for (int cell = 1; cell < costs.Length; cell++) costs[cell] = 1_000_000;
        for (bool hasChanged = true; hasChanged;)
        {
            hasChanged = false;
            for (int cell = costs.Length - 1; cell > 0; cell--)
            {
                int best = costs[cell], toll = cell * cell % 17 + 1;
                if (cell % side > 0 && costs[cell - 1] + toll < best) best = costs[cell - 1] + toll;
                if (cell >= side && costs[cell - side] + toll < best) best = costs[cell - side] + toll;
                hasChanged |= best < costs[cell];
                costs[cell] = best;
            }
        }
        return costs[costs.Length - 1];
    }

    public static int EditDistance(string first, string second)
    {
        var above = new int[second.Length + 1];
        for (int column = 0; column <= second.Length; column++) above[column] = column;
        for (int line = 1; line <= first.Length; line++)
        {
            var row = new int[second.Length + 1];
            row[0] = line;
            for (int column = 1; column <= second.Length; column++)
            {
                int change = above[column - 1] + (first[line - 1] == second[column - 1] ? 0 : 1);
                row[column] = System.Math.Min(change, System.Math.Min(above[column], row[column - 1]) + 1);
            }
            above = row;
        }
        return above[second.Length];
    }

    // Offers come and are bought up, the cheapest first. Returns the turnover.
    public static BigInteger MatchOrders(int count)
    {
        var book = new List<Order>();
        BigInteger turnover = 0;
        for (int number = 0; number < count; number++)
        {
            book.Add(new Order { Price = 100 + number * 37 % 41, Amount = 1 + number * 13 % 7 });
            for (int wanted = book.Count > 20 ? 9 : 0; wanted > 0;)
            {
                int best = 0;
                for (int at = 1; at < book.Count; at++)
                    if (book[at].Price < book[best].Price) best = at;
                Order order = book[best];
                int amount = System.Math.Min(wanted, order.Amount);
                turnover += amount * order.Price;
                wanted -= amount;
                order.Amount -= amount;
                if (order.Amount == 0) book.RemoveAt(best);
            }
        }
        return turnover;
    }

    // The sum of the growth factors of so many terms, with 27 decimals.
    public static BigInteger Interest(int terms)
    {
        BigInteger one = BigInteger.Pow(10, 27), sum = 0;
        for (int term = 1; term <= terms; term++)
        {
            BigInteger factor = one, rate = one + one / 1_000_000_000;
            for (int seconds = term * 86_400; seconds > 0; seconds /= 2)
            {
                if (seconds % 2 == 1) factor = (factor * rate + one / 2) / one;
                rate = (rate * rate + one / 2) / one;
            }
            sum += factor;
        }
        return sum;
    }

    // How often the most frequent word of a text occurs.
    public static int CountWords(string text, int passes)
    {
        var counts = new Map<string, int>();
        int most = 0;
        for (int pass = 0; pass < passes; pass++)
        {
            int start = 0;
            for (int at = 0; at < text.Length; at++)
            {
                if (text[at] != ' ') continue;
                string word = text.Substring(start, at - start);
                int count = counts.HasKey(word) ? counts[word] + 1 : 1;
                counts[word] = count;
                if (count > most) most = count;
                start = at + 1;
            }
        }
        return most;
    }
}
