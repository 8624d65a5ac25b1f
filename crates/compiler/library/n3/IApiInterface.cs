namespace Neo.SmartContract.Framework;

/// <summary>Marks an InteropInterface item, which the ABI names as such.</summary>
public interface IApiInterface;
