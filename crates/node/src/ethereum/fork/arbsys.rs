//! A stand-in for ArbSys, the precompile from which Arbitrum's contracts get the L2's block numbers and hashes.
//!
//! Arbitrum's nodes give the precompile's code as a lone `INVALID`. The stand-in is EVM code, so tracers, replays
//! and dumps need to know nothing of it.

use alloy_primitives::{Address, I256, address, hex, keccak256};
use pila_evm::asm::assemble;

use super::RemoteHeader;

pub(super) const ADDRESS: Address = address!("0000000000000000000000000000000000000064");

/// `arbOSVersion` counts on from the last version before Nitro.
const CLASSIC_VERSIONS: u64 = 55;

/// The code for a block, and for the blocks that a fork mines on it. Any other function reverts.
pub(super) fn code(header: &RemoteHeader) -> Vec<u8> {
    let case = |signature: &str, label: &str| {
        let selector = hex::encode_prefixed(&keccak256(signature)[..4]);
        format!("DUP1 PUSH {selector} EQ PUSH @{label} JUMPI\n")
    };
    let cases = [
        case("arbBlockNumber()", "number"),
        case("arbBlockHash(uint256)", "hash"),
        case("arbChainID()", "chain"),
        case("arbOSVersion()", "version"),
    ]
    .concat();
    // `NUMBER` and `BLOCKHASH` count the L1's blocks, which are this far from the L2's.
    let offset = I256::unchecked_from(header.number_offset()).into_raw();
    let version = header.arbos_version().saturating_add(CLASSIC_VERSIONS);
    let text = format!(
        "         CALLVALUE PUSH @refuse JUMPI
                  PUSH1 0 CALLDATALOAD PUSH 224 SHR
                  {cases}
        refuse:   JUMPDEST PUSH1 0 DUP1 REVERT
        number:   JUMPDEST PUSH32 {offset:#x} NUMBER SUB PUSH @answer JUMP
        hash:     JUMPDEST PUSH32 {offset:#x} PUSH 4 CALLDATALOAD ADD BLOCKHASH
                  DUP1 PUSH @answer JUMPI PUSH @refuse JUMP
        chain:    JUMPDEST CHAINID PUSH @answer JUMP
        version:  JUMPDEST PUSH8 {version}
        answer:   JUMPDEST PUSH1 0 MSTORE PUSH 32 PUSH1 0 RETURN"
    );
    assemble(&text).expect("every operand has room for any value of its type")
}
