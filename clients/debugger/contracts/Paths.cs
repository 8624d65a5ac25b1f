using System;
using Neo.SmartContract.Framework;

public class Paths : SmartContract
{
    public static int Walk(int n)
    {
        try
        {
            if (n == 0) throw new Exception("zero");
            n = 5;
        }
        catch (Exception)
        {
            n = 1;
        }
        finally
        {
            n += 1;
        }
        if (n == 2) return n;
        return -1;
    }

    public static void Tidy(int n)
    {
        try { Refuse(); }
        finally { n++; }
    }

    static void Refuse() => throw new Exception("no");

    public static int Skip()
    {
        int sum = 0;
        for (int day = 0; day < 3; day++)
        {
            if (day == 1)
                continue;
            sum += day;
        }
        return sum;
    }
}
