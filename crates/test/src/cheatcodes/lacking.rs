//! The cheatcodes of forge that pila does not have. They are listed so that a test which calls one fails by its
//! name, even if the project has no interface that declares it.

use std::sync::LazyLock;

use alloy_primitives::{Selector, keccak256, map::SelectorMap};

const SIGNATURES: &str = "
    accessList((address,bytes32[])[]) noAccessList() attachBlob(bytes) broadcastRawTransaction(bytes)
    executeTransaction(bytes) transact(bytes32) transact(uint256,bytes32) createFork(string,bytes32)
    createSelectFork(string,bytes32) rollFork(bytes32) rollFork(uint256,bytes32) rpc(string,string)
    rpc(string,string,string) eth_getLogs(uint256,uint256,address,bytes32[]) getRawBlockHeader(uint256)
    deployCode(string) deployCode(string,bytes) deployCode(string,uint256) deployCode(string,bytes32)
    deployCode(string,bytes,uint256) deployCode(string,bytes,bytes32) deployCode(string,uint256,bytes32)
    deployCode(string,bytes,uint256,bytes32) dumpState(string) loadAllocs(string)
    expectSafeMemory(uint64,uint64) expectSafeMemoryCall(uint64,uint64) stopExpectSafeMemory()
    setArbitraryStorage(address) setArbitraryStorage(address,bool) setEvmVersion(string) getEvmVersion()
    startStateDiffRecording() stopAndReturnStateDiff() getStateDiff() getStateDiffJson() getStorageAccesses()
    getStorageSlots(address,string) startDebugTraceRecording() stopAndReturnDebugTraceRecording()
    getRecordedLogsJson() serializeJsonType(string,bytes) serializeJsonType(string,string,string,bytes)
    eip712HashType(string) eip712HashType(string,string) eip712HashStruct(string,bytes)
    eip712HashStruct(string,string,bytes) eip712HashTypedData(string) toRlp(bytes[]) fromRlp(bytes)
    sign(bytes32) sign(address,bytes32) signCompact(bytes32) signCompact(address,bytes32) getWallets()
    signWithNonceUnsafe(uint256,bytes32,uint256) rememberKeys(string,string,uint32)
    rememberKeys(string,string,string,uint32) deriveKey(string,uint32,string) deriveKey(string,string,uint32,string)
    createEd25519Key(bytes32) publicKeyEd25519(bytes32) signEd25519(bytes,bytes,bytes32)
    verifyEd25519(bytes,bytes,bytes,bytes32) prompt(string) promptAddress(string) promptUint(string)
    promptSecret(string) promptSecretUint(string) getFoundryVersion() foundryVersionAtLeast(string)
    foundryVersionCmp(string) getArtifactPathByCode(bytes) getArtifactPathByDeployedCode(bytes) currentFilePath()
    getBroadcast(string,uint64,uint8) getBroadcasts(string,uint64) getBroadcasts(string,uint64,uint8)
    getDeployment(string) getDeployment(string,uint64) getDeployments(string,uint64)
    bound(uint256,uint256,uint256) bound(int256,int256,int256)";

pub(super) fn signature(selector: Selector) -> Option<&'static str> {
    static ALL: LazyLock<SelectorMap<&str>> = LazyLock::new(|| {
        SIGNATURES
            .split_whitespace()
            .map(|it| (Selector::from_slice(&keccak256(it)[..4]), it))
            .collect()
    });
    ALL.get(&selector).copied()
}
