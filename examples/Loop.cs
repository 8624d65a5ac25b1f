using Neo.SmartContract.Framework;

public class Loop : SmartContract
{
    public static int SumOfSquares(int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum += i * i;
        return sum;
    }
}
