//! What a speculative run read, and whether its result holds on a later state.
//!
//! A result holds if all that the run read is unchanged. Two exceptions keep ordinary transactions
//! from conflicting:
//!
//! - **A balance** may differ if no instruction saw it, and it still covers all that was paid from
//!   it. The run then only added to it and took from it, as with the coinbase's tip.
//! - **The sender's nonce** may differ if the run only incremented it.
//!
//! [`ReadSet::rebase`] then moves those additions onto the later values.

use alloy_primitives::{Address, U256};

use super::overlay::Overlay;
use crate::{
    AccountChange, AccountInfo, RECORD_LIMIT, Transaction,
    state::{Journal, Mark},
};

/// No sum of balances of this many bits, over all the accounts of a transaction, can wrap.
const SAFE_BALANCE_BITS: usize = 255 - RECORD_LIMIT.ilog2() as usize;

pub(crate) struct ReadSet {
    /// The sender is the first.
    accounts: Vec<AccountRead>,
    slots: Vec<SlotRead>,
}

struct AccountRead {
    address: Address,
    info: Option<AccountInfo>,
    /// How much lower the balance could have been with the same result. `None` if it was seen, and
    /// so could have been neither lower nor higher.
    spare_balance: Option<u128>,
}

struct SlotRead {
    /// An index into [`ReadSet::accounts`].
    owner: usize,
    key: U256,
    value: U256,
}

impl ReadSet {
    /// All that a transaction has loaded so far, also in calls that were reverted.
    pub(crate) fn of(journal: &Journal) -> Self {
        let accounts = journal.accounts().iter().map(|account| AccountRead {
            address: account.address,
            info: account.original,
            spare_balance: (!account.is(Mark::BalanceSeen)).then_some(account.spare_balance),
        });
        let slots = journal.storage.all().iter().map(|slot| SlotRead {
            owner: slot.owner.index(),
            key: slot.key,
            value: slot.original,
        });
        Self { accounts: accounts.collect(), slots: slots.collect() }
    }

    /// Whether `tx`, run on `state`, would do what it did with these reads. The run's own state must
    /// have been an earlier one of the same overlay.
    pub(super) fn holds(&self, tx: &Transaction, state: &Overlay) -> bool {
        let changed: Vec<_> =
            self.accounts.iter().map(|read| state.account(read.address)).collect();
        let mut has_differences = false;
        let mut can_wrap = false;
        for (read, changed) in self.accounts.iter().zip(&changed) {
            let now = changed.map_or(read.info, |account| account.info);
            let is_sender = read.address == tx.sender;
            let nonce = now.map_or(0, |info| info.nonce);
            if is_sender && (nonce == u64::MAX || tx.nonce.is_some_and(|given| given != nonce)) {
                return false;
            }
            if now != read.info {
                // Creations and authorizations read a nonce, and a delegated sender can create.
                let only_increments = is_sender
                    && tx.to.is_call()
                    && tx.authorizations.is_none()
                    && read.info.is_some_and(|info| !info.has_code());
                if !read.tolerates(now, only_increments) {
                    return false;
                }
                has_differences = true;
            }
            let is_huge = |info: &AccountInfo| info.balance.bit_len() > SAFE_BALANCE_BITS;
            can_wrap |= read.info.iter().chain(&now).any(is_huge);
        }
        let slot_holds = |read: &SlotRead| {
            let now = changed[read.owner].and_then(|account| account.slot(read.key));
            now.is_none_or(|value| value == read.value)
        };
        !(has_differences && can_wrap) && self.slots.iter().all(slot_holds)
    }

    /// Turns the changes of a run whose reads hold into those of a run on `state`.
    pub(super) fn rebase(self, changes: &mut [AccountChange], state: &Overlay) {
        for change in changes {
            let now = state.account(change.address).and_then(|account| account.info);
            if let (Some(before), Some(now)) = (&mut change.before, now) {
                if let Some(after) = &mut change.after {
                    after.balance =
                        after.balance.wrapping_sub(before.balance).wrapping_add(now.balance);
                    after.nonce = after.nonce.wrapping_sub(before.nonce).wrapping_add(now.nonce);
                }
                *before = now;
            }
        }
    }
}

impl AccountRead {
    /// Whether the run would have gone the same way with `now` in place of what it read.
    fn tolerates(&self, now: Option<AccountInfo>, nonce_may_differ: bool) -> bool {
        let Some((then, now)) = self.info.zip(now) else { return false };
        let has_funds = |spare| then.balance.saturating_sub(now.balance) <= U256::from(spare);
        // Whether an account is empty changes prices. One that is not empty only for its balance has
        // no code to spend that with, so it stays so throughout the run.
        !then.is_empty()
            && !now.is_empty()
            && then.code_hash == now.code_hash
            && (then.nonce == now.nonce || nonce_may_differ)
            && (then.balance == now.balance || self.spare_balance.is_some_and(has_funds))
    }
}
