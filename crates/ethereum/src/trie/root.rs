//! The state root of accounts that are held in memory.

use alloy_primitives::B256;
use alloy_trie::{TrieAccount, root};
use pila_evm::{AccountChange, InMemoryDatabase};

/// The root of `state` with `changes` applied.
pub fn state_root(state: &InMemoryDatabase, changes: &[AccountChange]) -> B256 {
    let mut state = state.clone();
    state.commit(changes);
    root::state_root_unhashed(state.accounts().map(|(address, account)| {
        let slots = account.storage.iter().map(|(key, value)| (B256::from(*key), *value));
        let nonce = account.nonce;
        let balance = account.balance;
        let code_hash = account.code.hash();
        (
            address,
            TrieAccount {
                nonce,
                balance,
                storage_root: root::storage_root_unhashed(slots),
                code_hash,
            },
        )
    }))
}
