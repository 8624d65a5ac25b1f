//! Reading earlier states from the history, without rewinding the trie.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use alloy_primitives::{Address, B256, U256};

use super::{State, record::decode_word};
use crate::{
    Ledger, Result,
    keys::{self, STATE},
    trie::Trie,
};

impl Ledger {
    /// The accounts that may differ between two [versions](Self::version), each with the keys of its
    /// slots that may.
    pub fn changed_between(
        &self,
        versions: Range<u64>,
    ) -> Result<BTreeMap<Address, BTreeSet<U256>>> {
        let mut accounts = BTreeMap::<_, BTreeSet<_>>::new();
        for before in versions {
            for key in STATE.changed(&self.view, before + 1)? {
                if let Some((address, slot)) = keys::split_state_key(&key) {
                    let slot = (!slot.is_empty()).then(|| decode_word(slot)).transpose()?;
                    accounts.entry(address).or_default().extend(slot);
                }
            }
        }
        Ok(accounts)
    }
}

impl State {
    /// The root of an account's storage trie. In a fork, it covers only the slots that the fork has written.
    pub fn storage_root(&self, address: Address) -> Result<B256> {
        let view = &self.ledger.view;
        let changed =
            self.accounts.get(&address).filter(|it| it.is_wiped || !it.storage.is_empty());
        if self.version.is_none() && changed.is_none() {
            return Trie(&keys::storage_trie(address)).root(view);
        }
        let mut slots = BTreeMap::new();
        if changed.is_none_or(|changed| !changed.is_wiped) {
            let prefix = keys::slots(address);
            for (key, value) in STATE.scan_at(view, &prefix, self.version.unwrap_or(u64::MAX))? {
                slots.insert(decode_word(&key[prefix.len()..])?, decode_word(&value)?);
            }
        }
        slots.extend(changed.into_iter().flat_map(|changed| &changed.storage));
        let leaves = slots.into_iter().filter(|(_, value)| !value.is_zero());
        Ok(alloy_trie::root::storage_root_unhashed(leaves.map(|(key, value)| (key.into(), value))))
    }
}
