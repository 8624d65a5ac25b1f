//! Changing a state, and making the changes the ledger's next version.

use std::{collections::hash_map::Entry, mem, sync::Arc};

use alloy_primitives::{Address, B256, U256};
use pila_evm::{Account, AccountChange, AccountInfo, Code};

use super::{
    Changed, State,
    codes::store_code,
    record::{Record, encode_word},
    update_tries,
};
use crate::{
    Error, Ledger, Result, Spec,
    keys::{self, STATE},
};

impl State {
    /// Applies what a transaction did.
    pub fn apply(&mut self, changes: &[AccountChange]) -> Result<()> {
        for change in changes {
            if change.after.is_none() {
                self.clear_storage(change.address)?;
            }
            self.codes.extend(change.code.iter().map(|code| (code.hash(), code.clone())));
            let changed = self.changed(change.address)?;
            changed.record.info = change.after;
            changed.storage.extend(change.storage.iter().map(|slot| (slot.key, slot.after)));
            // A new contract has no slots on a remote chain either.
            changed.record.inherits_storage &= !change.is_deployment();
        }
        Ok(())
    }

    /// Changes an account's nonce or balance. Like every edit, it makes the account if need be.
    pub fn edit(&mut self, address: Address, edit: impl FnOnce(&mut AccountInfo)) -> Result<()> {
        edit(self.changed(address)?.record.info.get_or_insert_default());
        Ok(())
    }

    /// Replaces an account's code.
    pub fn set_code(&mut self, address: Address, code: Code) -> Result<()> {
        self.edit(address, |info| info.code_hash = code.hash())?;
        self.codes.insert(code.hash(), code);
        Ok(())
    }

    /// Sets a slot.
    pub fn set_slot(&mut self, address: Address, key: U256, value: U256) -> Result<()> {
        let changed = self.changed(address)?;
        changed.record.info.get_or_insert_default();
        changed.storage.insert(key, value);
        Ok(())
    }

    /// Sets all of an account's slots to zero.
    pub fn clear_storage(&mut self, address: Address) -> Result<()> {
        let changed = self.changed(address)?;
        changed.storage.clear();
        (changed.is_wiped, changed.record.inherits_storage) = (true, false);
        Ok(())
    }

    /// Sets an account's nonce, balance and code, and the slots that `account` lists.
    pub fn insert(&mut self, address: Address, account: &Account) -> Result<()> {
        self.edit(address, |info| (info.nonce, info.balance) = (account.nonce, account.balance))?;
        self.set_code(address, account.code.clone())?;
        account.storage.iter().try_for_each(|(key, value)| self.set_slot(address, *key, *value))
    }

    /// Keeps a value with the state: outside the trie, but in its history and undone with it.
    pub fn set_note(&mut self, name: &[u8], value: Vec<u8>) {
        self.others.insert(keys::note(name), Some(value.into()));
    }

    /// Changes the chain's rules from here on.
    pub fn set_spec(&mut self, spec: Spec) {
        let stored = serde_json::to_vec(&spec).expect("a spec's maps have names for keys");
        self.others.insert(keys::SPEC.to_vec(), Some(stored.into()));
        self.ledger.spec = Arc::new(spec);
    }

    /// The ledger with these changes as an edit between blocks.
    pub fn into_ledger(mut self) -> Result<Ledger> {
        self.flush()?;
        Ok(self.ledger)
    }

    /// The change that pays wei which come from no transaction. An account left empty is removed if the
    /// rules say so.
    pub(crate) fn credit(
        &self,
        address: Address,
        wei: U256,
        clears_empty: bool,
    ) -> Result<AccountChange> {
        let before = self.info(address)?;
        let mut after = before.unwrap_or_default();
        after.balance = after.balance.saturating_add(wei);
        let after = Some(after).filter(|after| !(clears_empty && after.is_empty()));
        Ok(AccountChange { address, before, after, code: None, storage: Vec::new() })
    }

    fn changed(&mut self, address: Address) -> Result<&mut Changed> {
        let record = match self.own_record(address)? {
            Some(record) => record,
            None => {
                Record { info: self.info(address)?, inherits_storage: self.remote_block.is_some() }
            }
        };
        Ok(match self.accounts.entry(address) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(Changed { record, is_wiped: false, storage: Default::default() })
            }
        })
    }

    /// Moves the changes into the ledger as its next version, and returns the state root.
    pub(crate) fn flush(&mut self) -> Result<B256> {
        if self.is_detached {
            return Ok(B256::ZERO);
        }
        if self.version.is_some() {
            return Err(Error::StateIsPast);
        }
        let view = &mut self.ledger.view;
        let mut changes = mem::take(&mut self.others);
        for (address, Changed { record, is_wiped, storage }) in self.accounts.drain() {
            if is_wiped {
                for entry in STATE.scan(view, &keys::slots(address)) {
                    changes.insert(entry?.0, None);
                }
            }
            for (key, value) in storage {
                let is_stored = !value.is_zero() || record.inherits_storage;
                changes.insert(keys::slot(address, key), is_stored.then(|| encode_word(value)));
            }
            let is_stored = record.info.is_some() || self.remote_block.is_some();
            changes.insert(keys::account(address), is_stored.then(|| record.encode()));
        }
        for (_, code) in self.codes.drain() {
            store_code(view, &code, &mut changes)?;
        }
        STATE.record(view, &changes)?;
        update_tries(view, &changes)
    }
}
