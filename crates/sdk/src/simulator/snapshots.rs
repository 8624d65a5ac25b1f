//! Going back to an earlier state, by undoing what has been committed since.

use std::collections::BTreeMap;

use alloy_primitives::{
    Address, U256,
    map::{AddressMap, HashMap},
};
use pila_evm::{Account, AccountChange, Block, InMemoryDatabase};

use super::KnownContracts;

#[derive(Default)]
pub(super) struct Snapshots {
    by_id: BTreeMap<u64, Snapshot>,
    taken: u64,
}

/// What has changed between one snapshot and the next, as it was at the first. It grows with the accounts and slots
/// that change, and not with how often they do.
struct Snapshot {
    block: Block,
    known: KnownContracts,
    /// Without their storage. `None` is an account that did not exist.
    accounts: AddressMap<Option<Account>>,
    slots: HashMap<(Address, U256), U256>,
}

impl Snapshots {
    pub(super) fn take(&mut self, block: Block, known: KnownContracts) -> u64 {
        self.taken += 1;
        self.by_id.insert(
            self.taken,
            Snapshot { block, known, accounts: AddressMap::default(), slots: HashMap::default() },
        );
        self.taken
    }

    /// `database` is about to commit the changes.
    pub(super) fn note(&mut self, database: &InMemoryDatabase, changes: &[AccountChange]) {
        let Some(last) = self.by_id.values_mut().next_back() else { return };
        for AccountChange { address, after, storage, .. } in changes {
            let account = database.get(*address);
            let without_storage = |it: &Account| Account {
                nonce: it.nonce,
                balance: it.balance,
                code: it.code.clone(),
                ..Account::default()
            };
            last.accounts.entry(*address).or_insert_with(|| account.map(without_storage));
            let removed =
                account.filter(|_| after.is_none()).into_iter().flat_map(|it| &it.storage);
            let written = storage.iter().map(|slot| (&slot.key, &slot.before));
            for (key, value) in removed.chain(written) {
                last.slots.entry((*address, *key)).or_insert(*value);
            }
        }
    }

    /// Returns what was saved beside the state; `None` if there is no such snapshot.
    pub(super) fn revert(
        &mut self,
        id: u64,
        database: &mut InMemoryDatabase,
    ) -> Option<(Block, KnownContracts)> {
        let saved = self.by_id.get(&id).map(|it| (it.block.clone(), it.known.clone()))?;
        for (_, snapshot) in self.by_id.range_mut(id..).rev() {
            snapshot.undo(database);
        }
        self.by_id.split_off(&(id + 1));
        Some(saved)
    }
}

impl Snapshot {
    fn undo(&mut self, database: &mut InMemoryDatabase) {
        let mut changes = AddressMap::default();
        for (address, account) in self.accounts.drain() {
            let has_other_code = |it: &&Account| {
                database.get(address).is_none_or(|now| now.code.hash() != it.code.hash())
            };
            let code = account.as_ref().filter(has_other_code).map(|it| it.code.clone());
            let after = account.map(|it| pila_evm::AccountInfo {
                nonce: it.nonce,
                balance: it.balance,
                code_hash: it.code.hash(),
            });
            changes.insert(
                address,
                AccountChange { address, before: None, after, code, storage: Vec::new() },
            );
        }
        for ((address, key), after) in self.slots.drain() {
            // Committing reads only a slot's new value.
            let slot = pila_evm::SlotChange { key, before: U256::ZERO, after };
            changes
                .entry(address)
                .and_modify(|change: &mut AccountChange| change.storage.push(slot));
        }
        database.commit(&changes.into_values().collect::<Vec<_>>());
    }
}
