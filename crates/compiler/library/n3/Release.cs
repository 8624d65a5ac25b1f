// Each release of the framework is built from these sources, with a symbol for it and each earlier one.

#if !V3_7_OR_GREATER
// Hashes and keys were in other namespaces.
global using Neo.Cryptography.ECC;
global using Neo.SmartContract.Framework;
#endif

#if !V3_0_3_OR_GREATER
namespace Neo.SmartContract.Framework.Attributes;

/// <summary>The attributes came to this namespace later. This class lets the sources import it.</summary>
internal static class Empty;
#endif
