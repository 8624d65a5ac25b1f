using System;

namespace Neo.SmartContract.Framework;

public class UncatchableException : Exception;
