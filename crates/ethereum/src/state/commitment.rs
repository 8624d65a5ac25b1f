//! Keeping the state trie and the storage tries in step with the stored accounts, and proofs from them.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_trie::TrieAccount;
use pila_store::View;

use super::record::{Record, decode_word};
use crate::{
    Ledger, Result,
    keys::{self, STATE},
    trie::Trie,
};

/// The trie's nodes on the way to an account and to some of its slots (EIP-1186).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccountProof {
    /// The nodes from the state root to the account.
    pub account: Vec<Bytes>,
    /// The root of the account's storage trie.
    pub storage_root: B256,
    /// For each slot that was asked for, the nodes from the storage root to it.
    pub slots: Vec<Vec<Bytes>>,
}

/// Brings the tries up to date with keys of the state that were just changed. Returns the state root.
pub(crate) fn update_tries(
    view: &mut View,
    changed: &BTreeMap<Vec<u8>, Option<pila_store::Bytes>>,
) -> Result<B256> {
    let mut accounts = BTreeMap::<Address, Vec<_>>::new();
    for (key, value) in changed {
        if let Some((address, slot)) = keys::split_state_key(key) {
            let slots = accounts.entry(address).or_default();
            if !slot.is_empty() {
                let word = decode_word(value.as_deref().unwrap_or_default())?;
                let leaf = if word.is_zero() { Vec::new() } else { alloy_rlp::encode(word) };
                slots.push((keccak256(slot), leaf));
            }
        }
    }
    let mut leaves = Vec::new();
    for (address, slots) in accounts {
        let storage = Trie(&keys::storage_trie(address));
        let storage_root =
            if slots.is_empty() { storage.root(view)? } else { storage.update(view, slots)? };
        let stored = STATE.get(view, &keys::account(address), None)?.unwrap_or_default();
        let leaf = Record::decode(&stored)?.info.map(|info| {
            let nonce = info.nonce;
            let balance = info.balance;
            let code_hash = info.code_hash;
            alloy_rlp::encode(TrieAccount { nonce, balance, storage_root, code_hash })
        });
        leaves.push((keccak256(address), leaf.unwrap_or_default()));
    }
    let accounts = Trie(keys::ACCOUNT_TRIE);
    if leaves.is_empty() { accounts.root(view) } else { accounts.update(view, leaves) }
}

impl Ledger {
    /// The root of the latest state. After an edit it is no longer the head's.
    pub fn state_root(&self) -> Result<B256> {
        Trie(keys::ACCOUNT_TRIE).root(&self.view)
    }

    /// Proves an account and some of its slots, present or not, in the latest state.
    pub fn proof(&self, address: Address, slots: &[U256]) -> Result<AccountProof> {
        let storage = Trie(&keys::storage_trie(address));
        let prove = |slot: &U256| storage.proof(&self.view, &keccak256(B256::from(*slot)).0);
        Ok(AccountProof {
            account: Trie(keys::ACCOUNT_TRIE).proof(&self.view, &keccak256(address).0)?,
            storage_root: storage.root(&self.view)?,
            slots: slots.iter().map(prove).collect::<Result<_>>()?,
        })
    }
}
