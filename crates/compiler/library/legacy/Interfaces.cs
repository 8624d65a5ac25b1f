namespace Neo.SmartContract.Framework;

public interface IApiInterface;

public interface IScriptContainer : IApiInterface;
