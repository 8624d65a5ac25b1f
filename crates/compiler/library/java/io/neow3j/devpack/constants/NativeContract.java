package io.neow3j.devpack.constants;

import pila.Since;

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
    @Since("3.24")
    Notary,
    @Since("3.24")
    Treasury;

    @Since("3.18")
    public static final String ContractManagementScriptHash = "0xfffdc93764dbaddd97c48f252a53ea4643faa3fd";
    @Since("3.18")
    public static final String StdLibScriptHash = "0xacce6fd80d44e1796aa0c2c625e9e4e0ce39efc0";
    @Since("3.18")
    public static final String CryptoLibScriptHash = "0x726cb6e0cd8628a1350a611384688911ab75f51b";
    @Since("3.18")
    public static final String LedgerContractScriptHash = "0xda65b600f7124ce6c79950c1772a36403104f2be";
    @Since("3.18")
    public static final String NeoTokenScriptHash = "0xef4073a0f2b305a38ec4050e4d3d28bc40ea63f5";
    @Since("3.18")
    public static final String GasTokenScriptHash = "0xd2a4cff31913016155e38e474a2c06d08be276cf";
    @Since("3.18")
    public static final String PolicyContractScriptHash = "0xcc5e4edd9f5f8dba8bb65734541df7a1c081c67b";
    @Since("3.18")
    public static final String RoleManagementScriptHash = "0x49cf4e5378ffcd4dec034fd98a174c5491e395e2";
    @Since("3.18")
    public static final String OracleContractScriptHash = "0xfe924b7cfe89ddd271abaf7210a80a7e11178758";
    @Since("3.24")
    public static final String NotaryScriptHash = "0xc1e14f19c3e60d0b9244d06dd7ba9b113135ec3b";
    @Since("3.24")
    public static final String TreasuryScriptHash = "0x156326f25b1b5d839a4d326aeaa75383c9563ac1";
}
