#if V3_9_OR_GREATER
using System.Numerics;
using Neo.SmartContract.Framework.Services;

namespace Neo.SmartContract.Framework.Helpers;

/// <summary>Conditions whose failure ends the transaction: no handler can catch it.</summary>
public static class GuardHelpers
{
    public static void Require(bool condition, string errorCode) =>
        ExecutionEngine.Assert(condition, errorCode);

    public static void Ensure(bool condition, string errorCode) => Require(condition, errorCode);

    public static void Revert(string errorCode) => ExecutionEngine.Abort(errorCode);

    public static void RequireNotNull(object? value, string paramName)
    {
        // Not an assertion, which would pay for joining the message on success too.
        if (value is null) Revert(paramName + " is null");
    }

    public static void RequireNotEmpty(string value, string paramName)
    {
        if (string.IsNullOrEmpty(value)) Revert(paramName + " is empty");
    }

    public static void RequireNonNegative(BigInteger amount) => Require(amount >= 0, "negative amount");

    public static void RequirePositive(BigInteger amount) => Require(amount > 0, "amount not positive");

    public static void RequireValidAddress(UInt160 address) =>
        Require(FixedBytes.IsValid(address, UInt160.Size) && !address.IsZero, "invalid address");

    public static void RequireWitness(UInt160 account, string errorCode = "NO_WITNESS") =>
        Require(Runtime.CheckWitness(account), errorCode);

    /// <summary>Both ends are allowed.</summary>
    public static void RequireInRange(BigInteger value, BigInteger min, BigInteger max) =>
        Require(value >= min && value <= max, "out of range");

    public static void RequireEquals(object actual, object expected, string errorCode = "NOT_EQUAL") =>
        Require(Item.Equal(actual, expected), errorCode);

    public static void RequireCaller(UInt160 expectedCaller) =>
        Require(Item.Equal(Runtime.CallingScriptHash, expectedCaller), "wrong caller");
}
#endif
