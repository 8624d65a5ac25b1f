//! Building a block's access list (EIP-7928): every account and slot that the block accesses, with each new
//! value and the index of the step that left it.
//!
//! Index 0 is the opening system calls, 1 to n are the transactions, and n + 1 is the withdrawals and the
//! closing system calls.

use std::collections::BTreeMap;

use alloy_eips::eip7928::{
    AccountChanges, BalanceChange, BlockAccessIndex, BlockAccessList, CodeChange, NonceChange,
    SlotChanges, StorageChange,
};
use alloy_primitives::{Address, B256, Bytes, U256, map::B256Map};
use pila_evm::{AccountChange, StateReads};

#[derive(Default)]
pub(super) struct AccessListBuilder {
    accounts: BTreeMap<Address, AccountHistory>,
    /// The code for each hash in the accounts' histories, other than that of no code.
    codes: B256Map<Bytes>,
}

#[derive(Default)]
struct AccountHistory {
    /// A slot without a history was only read.
    slots: BTreeMap<U256, History<U256>>,
    balance: History<U256>,
    nonce: History<u64>,
    code_hash: History<B256>,
}

/// The changes to one value, in order of index.
#[derive(Default)]
struct History<T>(Vec<Change<T>>);

struct Change<T> {
    index: BlockAccessIndex,
    before: T,
    after: T,
}

impl<T: Copy + Eq> History<T> {
    /// Several system calls and withdrawals share an index, and only their net change is listed.
    fn record(&mut self, index: BlockAccessIndex, before: T, after: T) {
        let before = self.0.pop_if(|last| last.index == index).map_or(before, |last| last.before);
        if before != after {
            self.0.push(Change { index, before, after });
        }
    }

    fn list<C>(&self, entry: impl Fn(BlockAccessIndex, T) -> C) -> Vec<C> {
        self.0.iter().map(|change| entry(change.index, change.after)).collect()
    }
}

impl AccessListBuilder {
    pub(super) fn record(&mut self, index: u64, changes: &[AccountChange], reads: &StateReads) {
        let index = BlockAccessIndex::new(index);
        for change in changes {
            let account = self.accounts.entry(change.address).or_default();
            let before = change.before.unwrap_or_default();
            let after = change.after.unwrap_or_default();
            account.balance.record(index, before.balance, after.balance);
            account.nonce.record(index, before.nonce, after.nonce);
            account.code_hash.record(index, before.code_hash, after.code_hash);
            for slot in &change.storage {
                account.slots.entry(slot.key).or_default().record(index, slot.before, slot.after);
            }
            self.codes.extend(change.code.iter().map(|code| (code.hash(), code.bytes().clone())));
        }
        for &address in &reads.accounts {
            self.accounts.entry(address).or_default();
        }
        for &(address, key) in &reads.slots {
            self.accounts.entry(address).or_default().slots.entry(key).or_default();
        }
    }

    pub(super) fn finish(self) -> BlockAccessList {
        let code = |hash| self.codes.get(&hash).cloned().unwrap_or_default();
        let entry = |(&address, account): (&Address, &AccountHistory)| {
            let mut entry = AccountChanges {
                balance_changes: account.balance.list(BalanceChange::new),
                nonce_changes: account.nonce.list(NonceChange::new),
                code_changes: account.code_hash.list(|at, hash| CodeChange::new(at, code(hash))),
                ..AccountChanges::new(address)
            };
            for (&key, history) in &account.slots {
                let changes = history.list(StorageChange::new);
                if changes.is_empty() {
                    entry.storage_reads.push(key);
                } else {
                    entry.storage_changes.push(SlotChanges::new(key, changes));
                }
            }
            entry
        };
        self.accounts.iter().map(entry).collect()
    }
}
