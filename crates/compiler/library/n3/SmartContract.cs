namespace Neo.SmartContract.Framework;

public abstract class SmartContract
{
    /// <summary>Stands for the method that the compiler writes when static fields need setting up.</summary>
    public static void _initialize() { }
}
