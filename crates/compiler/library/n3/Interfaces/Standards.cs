#if V3_7_OR_GREATER
using System;
using System.Numerics;
using Neo.SmartContract.Framework.Native;

namespace Neo.SmartContract.Framework.Interfaces;

public interface IOracle
{
    void OnOracleResponse(
        string requestedUrl, object userData, OracleResponseCode oracleResponse, string jsonString);
}

public interface INep24
{
    /// <summary>Has a body so that a contract may declare its own as static, as existing ones do.</summary>
    Map<string, object>[] RoyaltyInfo(ByteString tokenId, UInt160 royaltyToken, BigInteger salePrice) =>
        throw new NotImplementedException();
}

#if V3_8_OR_GREATER
public interface INEP26
{
    void OnNEP11Payment(UInt160 from, BigInteger amount, string tokenId, object? data = null);
}

public interface INEP27
{
    void OnNEP17Payment(UInt160 from, BigInteger amount, object? data = null);
}

public interface INEP29
{
    void _deploy(object data, bool update);
}

public interface INEP30
{
    bool Verify(params object[] args);
}
#else
public interface INep11Payable
{
    void OnNEP11Payment(UInt160 from, BigInteger amount, object? data = null);
}

public interface INep17Payable
{
    void OnNEP17Payment(UInt160 from, BigInteger amount, object? data = null);
}
#endif
#endif
