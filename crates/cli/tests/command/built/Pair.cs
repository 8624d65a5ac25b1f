using Neo.SmartContract.Framework;

public class First : SmartContract
{
    public static int Number() => 1;
}

[System.ComponentModel.DisplayName("../up\u001b[31m")]
public class Second : SmartContract
{
    public static int Number() => 2;
}
