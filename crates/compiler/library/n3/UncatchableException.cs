#if V3_3_OR_GREATER
using System;

namespace Neo.SmartContract.Framework;

public class UncatchableException : Exception;
#endif
