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
}
