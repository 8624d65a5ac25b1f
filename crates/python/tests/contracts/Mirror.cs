using System.Numerics;
using Neo.SmartContract.Framework;
using Neo.SmartContract.Framework.Attributes;
using Neo.SmartContract.Framework.Services;

public class Mirror : SmartContract
{
    public static void _deploy(object data, bool update)
    {
        for (int i = 0; i < (int)data; i++) Storage.Put(new byte[] { 1, (byte)i }, i);
    }

    [Safe] public static object Echo(object value) => value;

    [Safe] public static BigInteger Negate(BigInteger number) => -number;

    [Safe] public static UInt160 Account(UInt160 account) => account;

    [Safe] public static Iterator Keys() => Storage.Find(new byte[] { 1 }, FindOptions.KeysOnly);

    [Safe] public static ulong Time() => Runtime.Time;

    [Safe] public static bool HasSigned(UInt160 account) => Runtime.CheckWitness(account);

    [Safe]
    public static object Circle()
    {
        var circle = new object[1];
        circle[0] = circle;
        return circle;
    }

    public static void Say(string text) => Runtime.Log(text);

    public static void Spin()
    {
        while (true) { }
    }
}
