//! What a hook leaves in the machine for the rest of a transaction.

use std::sync::Arc;

use alloy_primitives::{Address, B256, U256};

use crate::state::SlotId;

/// Values that instructions see in place of the real ones, until the transaction ends. No revert undoes
/// them. See [`HookState::overrides`](crate::HookState::overrides).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// What `ORIGIN` gives.
    pub origin: Option<Address>,
    /// What `GASPRICE` gives.
    pub gas_price: Option<U256>,
    /// What `CHAINID` gives.
    pub chain_id: Option<u64>,
    /// What `NUMBER` gives. Unlike a block's own number, it may be above 2^64.
    pub number: Option<U256>,
    /// What `TIMESTAMP` gives. It too may be above 2^64.
    pub timestamp: Option<U256>,
    /// What `BLOBHASH` reads.
    pub blob_hashes: Option<Arc<[B256]>>,
    /// What `GAS` gives.
    pub gas_left: Option<u64>,
    /// Accounts that are empty at the end of the transaction stay, with their storage.
    pub keeps_empty_accounts: bool,
    /// `SLOAD` and `SSTORE` are reported by [`HookState::take_accesses`](crate::HookState::take_accesses).
    pub reports_storage: bool,
    /// So is each `KECCAK256` of two words, which is how Solidity finds the slot of a mapping's value.
    pub reports_hashes: bool,
}

/// An instruction that a hook has asked to hear of, by its [`Overrides`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Access {
    Load { address: Address, key: U256 },
    Store { address: Address, key: U256 },
    Hash { address: Address, input: [B256; 2] },
}

/// The part of the machine that only hooked transactions have.
#[derive(Clone, Default)]
pub(crate) struct HookBuffers {
    pub overrides: Overrides,
    pub accesses: Vec<Access>,
    /// The slots whose original values a hook has replaced, each with the value that the database has.
    pub true_originals: Vec<(SlotId, U256)>,
    /// The frame that is halting could not pay to expand its memory.
    pub lacked_gas_for_memory: bool,
    /// The call that is ending is not undone if the hook makes it fail.
    pub keeps_changes: bool,
}
