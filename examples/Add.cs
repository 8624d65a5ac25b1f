using Neo.SmartContract.Framework;

public class Adder : SmartContract
{
    public static int Add(int a, int b) => a + b;
}
