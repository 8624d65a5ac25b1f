using Neo.SmartContract.Framework;

public class Loops : SmartContract
{
    public static int Main(int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum += i;
        for (int i = 10; i < 10 + count; i++)
            sum += 2 * i;
        return sum;
    }
}
