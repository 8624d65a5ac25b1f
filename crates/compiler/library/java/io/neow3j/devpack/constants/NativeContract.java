package io.neow3j.devpack.constants;

/** The native contracts. The compiler goes by their names. */
public enum NativeContract {
    None,
    ContractManagement,
    StdLib,
    CryptoLib,
    LedgerContract,
    NeoToken,
    GasToken,
    PolicyContract,
    RoleManagement,
    OracleContract,
    Notary,
    Treasury
}
