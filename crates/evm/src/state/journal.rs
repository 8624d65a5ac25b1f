//! A transaction's view of the state, and the undo log that reverts a failed call.
//!
//! Each account and slot is loaded from the database once, and is then changed in place. Every
//! change pushes an [`Undo`] record. A call takes a [`Checkpoint`] when it starts, and reverting it
//! pops the records back to there. At the end, [`Journal::changes`] compares the present values
//! with the loaded ones.

use std::{collections::HashSet, mem};

use alloy_primitives::{Address, B256, Log};

use super::slots::{SlotId, Slots};
use crate::{
    AccountChange, AccountInfo, Code, SlotChange, StateReads,
    table::{Table, Vacancy},
    word::{self, Word},
};

/// The most accounts, slots, logs and undo records that one transaction may accumulate. The
/// cheapest costs 100 gas.
pub const RECORD_LIMIT: usize = 1 << 23;

/// An account's index in the [`Journal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AccountId(u32);

impl AccountId {
    pub(crate) const FIRST: Self = Self(0);

    /// The ids of the first `count` accounts.
    pub(crate) fn first(count: usize) -> impl Iterator<Item = Self> {
        (0..count as u32).map(Self)
    }

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
pub(crate) struct LoadedAccount {
    pub address: Address,
    pub info: AccountInfo,
    /// The account as the database has it, or `None` if it is not there.
    pub original: Option<AccountInfo>,
    /// `None` until the code is loaded.
    pub code: Option<Code>,
    pub is_precompile: bool,
    /// The least that was left after any payment that [`Journal::can_pay`] allowed, saturating.
    pub spare_balance: u128,
    marks: u8,
    /// The account's index in the result of [`Journal::changes`], once that has run.
    change: Option<u32>,
}

/// A flag on an account. A revert clears those that were set since its checkpoint.
#[derive(Clone, Copy)]
pub(crate) enum Mark {
    Warm = 1,
    /// The account received a call or was changed. That makes it exist; from Spurious Dragon on, it
    /// instead removes the account if that is empty (EIP-161).
    Touched = 2,
    Created = 4,
    Destroyed = 8,
    /// The transaction depends on the exact balance. No revert clears this.
    BalanceSeen = 16,
    /// The account belongs in the block's access list. No revert clears this.
    Accessed = 32,
    /// An authorization of this transaction has delegated the account.
    Delegated = 64,
}

impl LoadedAccount {
    #[inline(always)]
    pub(crate) fn is(&self, mark: Mark) -> bool {
        self.marks & mark as u8 != 0
    }

    pub(crate) fn exists(&self) -> bool {
        self.original.is_some() || self.is(Mark::Touched)
    }

    /// Whether the account exists after the transaction.
    #[inline(always)]
    fn remains(&self, clear_empty_accounts: bool) -> bool {
        let is_cleared = clear_empty_accounts && self.is(Mark::Touched) && self.info.is_empty();
        self.exists() && !self.is(Mark::Destroyed) && !is_cleared
    }

    /// Adds the account to `changes`, and returns its index there.
    #[inline(always)]
    fn record(&mut self, remains: bool, changes: &mut Vec<AccountChange>) -> u32 {
        let has_new_code = remains
            && self
                .original
                .as_ref()
                .map_or(self.info.has_code(), |old| old.code_hash != self.info.code_hash);
        changes.push(AccountChange {
            address: self.address,
            before: self.original,
            after: remains.then_some(self.info),
            code: if has_new_code { self.code.take() } else { None },
            storage: Vec::new(),
        });
        *self.change.insert(changes.len() as u32 - 1)
    }
}

/// Faster than `==`, whose vector loads stall on a balance that was just written: see
/// [`word::load`].
#[inline(always)]
fn is_same(old: &AccountInfo, new: &AccountInfo) -> bool {
    word::eq(old.balance, word::load(&new.balance))
        && old.nonce == new.nonce
        && old.code_hash == new.code_hash
}

#[derive(Clone)]
enum Undo {
    Mark(AccountId, Mark),
    Balance(AccountId, Word),
    Nonce(AccountId, u64),
    /// The old code is the last of [`Journal::replaced_code`].
    Code(AccountId),
    WarmSlot(SlotId),
    Storage(SlotId, Word),
    Transient(SlotId, Word),
    /// Stands for records that [`Journal::compact_copy`] dropped: this many, and one in its own
    /// place.
    Omitted(usize),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Checkpoint {
    undo: usize,
    logs: usize,
    refund: i64,
}

#[derive(Default)]
pub(crate) struct Journal {
    accounts: Table<LoadedAccount>,
    pub storage: Slots,
    pub transient: Slots,
    undo: Vec<Undo>,
    /// The old hash and code of each `Undo::Code`. Kept apart, so that an `Undo` stays small and
    /// needs no destructor.
    replaced_code: Vec<(B256, Option<Code>)>,
    /// The sum of all `Undo::Omitted`, so that a copy reaches [`RECORD_LIMIT`] when its original
    /// would.
    omitted: usize,
    pub logs: Vec<Log>,
    /// The gas refund so far. Only a hook's writes can make it negative, as `SSTORE` otherwise takes back
    /// only what it gave earlier.
    pub refund: i64,
}

impl std::ops::Index<AccountId> for Journal {
    type Output = LoadedAccount;

    #[inline(always)]
    fn index(&self, id: AccountId) -> &LoadedAccount {
        &self.accounts.entries()[id.index()]
    }
}

impl Journal {
    #[inline(always)]
    pub(crate) fn find(&self, address: Address) -> Result<AccountId, Vacancy> {
        let [a, b, c, _] = word::from_address(address).into_limbs();
        let hash = self.accounts.hash(c, &[a, b]);
        self.accounts.find(hash, |account| account.address == address).map(AccountId)
    }

    #[inline(always)]
    pub(crate) fn insert(
        &mut self,
        at: Vacancy,
        address: Address,
        original: Option<AccountInfo>,
        is_precompile: bool,
        warm: bool,
    ) -> AccountId {
        let info = original.unwrap_or_default();
        let marks = if warm { Mark::Warm as u8 } else { 0 };
        let account = LoadedAccount {
            address,
            info,
            original,
            code: None,
            is_precompile,
            spare_balance: u128::MAX,
            marks,
            change: None,
        };
        AccountId(self.accounts.insert(at, account))
    }

    /// Every account that has been loaded, in order of [`AccountId`].
    pub(crate) fn accounts(&self) -> &[LoadedAccount] {
        self.accounts.entries()
    }

    /// The balance, for an instruction whose result depends on it. Parallel execution relies on all
    /// such instructions reading it here or through [`Self::can_pay`].
    #[inline(always)]
    pub(crate) fn see_balance(&mut self, id: AccountId) -> Word {
        self.mark_unjournaled(id, Mark::BalanceSeen);
        self[id].info.balance
    }

    /// Whether the account has at least `amount`.
    #[inline(always)]
    pub(crate) fn can_pay(&mut self, id: AccountId, amount: Word) -> bool {
        let account = self.unjournaled_mut(id);
        let balance = word::load(&account.info.balance);
        if word::lt(balance, amount) {
            std::hint::cold_path();
            account.marks |= Mark::BalanceSeen as u8;
            return false;
        }
        account.spare_balance =
            account.spare_balance.min(word::sub(balance, amount).saturating_to());
        true
    }

    /// Direct access, for changes that no revert may undo and for caching loaded code.
    #[inline(always)]
    pub(crate) fn unjournaled_mut(&mut self, id: AccountId) -> &mut LoadedAccount {
        &mut self.accounts.entries_mut()[id.index()]
    }

    #[inline(always)]
    pub(crate) fn mark(&mut self, id: AccountId, mark: Mark) {
        if !self[id].is(mark) {
            self.unjournaled_mut(id).marks |= mark as u8;
            self.undo.push(Undo::Mark(id, mark));
        }
    }

    #[inline(always)]
    pub(crate) fn mark_unjournaled(&mut self, id: AccountId, mark: Mark) {
        self.unjournaled_mut(id).marks |= mark as u8;
    }

    /// No revert brings the mark back.
    pub(crate) fn clear_mark(&mut self, id: AccountId, mark: Mark) {
        self.unjournaled_mut(id).marks &= !(mark as u8);
    }

    /// The refund that the transaction has earned so far, before its cap.
    #[inline(always)]
    pub(crate) fn earned_refund(&self) -> u64 {
        self.refund.max(0).cast_unsigned()
    }

    #[inline(always)]
    pub(crate) fn set_balance(&mut self, id: AccountId, balance: Word) {
        self.undo.push(Undo::Balance(id, word::load(&self[id].info.balance)));
        self.unjournaled_mut(id).info.balance = balance;
    }

    /// The caller has checked that `from` has the funds. No real chain has enough ether for the sum
    /// to wrap.
    #[inline(always)]
    pub(crate) fn transfer(&mut self, from: AccountId, to: AccountId, value: Word) {
        self.mark(to, Mark::Touched);
        if !word::is_zero(value) {
            self.set_balance(from, word::sub(word::load(&self[from].info.balance), value));
            self.set_balance(to, word::add(word::load(&self[to].info.balance), value));
        }
    }

    pub(crate) fn set_nonce(&mut self, id: AccountId, nonce: u64) {
        let old = mem::replace(&mut self.unjournaled_mut(id).info.nonce, nonce);
        self.undo.push(Undo::Nonce(id, old));
    }

    pub(crate) fn set_code(&mut self, id: AccountId, code: Code) {
        let account = &mut self.accounts.entries_mut()[id.index()];
        let old_hash = mem::replace(&mut account.info.code_hash, code.hash());
        self.replaced_code.push((old_hash, account.code.replace(code)));
        self.undo.push(Undo::Code(id));
    }

    #[inline(always)]
    pub(crate) fn warm_slot(&mut self, slot: SlotId) {
        self.storage[slot].warm = true;
        self.undo.push(Undo::WarmSlot(slot));
    }

    #[inline(always)]
    pub(crate) fn store(&mut self, slot: SlotId, value: Word) {
        self.undo.push(Undo::Storage(slot, word::load(&self.storage[slot].value)));
        self.storage[slot].value = value;
    }

    #[inline]
    pub(crate) fn transient(&self, owner: AccountId, key: Word) -> Word {
        self.transient.find(owner, key).map_or(Word::ZERO, |slot| self.transient[slot].value)
    }

    #[inline]
    pub(crate) fn store_transient(&mut self, owner: AccountId, key: Word, value: Word) {
        let found = self.transient.find(owner, key);
        let slot = found.unwrap_or_else(|at| self.transient.insert(at, owner, key, Word::ZERO));
        let old = mem::replace(&mut self.transient[slot].value, value);
        self.undo.push(Undo::Transient(slot, old));
    }

    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        let slots = self.storage.all().len() + self.transient.all().len();
        let undo = self.undo.len() + self.omitted;
        undo + self.logs.len() + self.accounts.entries().len() + slots > RECORD_LIMIT
    }

    #[inline]
    pub(crate) fn checkpoint(&self) -> Checkpoint {
        Checkpoint { undo: self.undo.len(), logs: self.logs.len(), refund: self.refund }
    }

    pub(crate) fn revert(&mut self, checkpoint: Checkpoint) {
        self.logs.truncate(checkpoint.logs);
        self.refund = checkpoint.refund;
        let accounts = self.accounts.entries_mut();
        for undo in self.undo.drain(checkpoint.undo..).rev() {
            match undo {
                Undo::Mark(id, mark) => accounts[id.index()].marks &= !(mark as u8),
                Undo::Balance(id, old) => accounts[id.index()].info.balance = old,
                Undo::Nonce(id, old) => accounts[id.index()].info.nonce = old,
                Undo::Code(id) => {
                    let account = &mut accounts[id.index()];
                    (account.info.code_hash, account.code) =
                        self.replaced_code.pop().expect("`set_code` pushes both");
                }
                Undo::WarmSlot(slot) => self.storage[slot].warm = false,
                Undo::Storage(slot, old) => self.storage[slot].value = old,
                Undo::Transient(slot, old) => self.transient[slot].value = old,
                Undo::Omitted(count) => self.omitted -= count,
            }
        }
    }

    /// Takes the nonce, the code and the storage from each new contract that has destroyed itself, in place
    /// of removing it (EIP-8246). One that has no balance is then empty, and is removed for that.
    pub(crate) fn reset_destroyed_contracts(&mut self) {
        let is_reset = |it: &LoadedAccount| it.is(Mark::Destroyed) && it.is(Mark::Created);
        let accounts = self.accounts.entries_mut();
        if !accounts.iter().any(is_reset) {
            return;
        }
        for slot in self.storage.all_mut() {
            if is_reset(&accounts[slot.owner.index()]) {
                slot.value = slot.original;
            }
        }
        for account in accounts.iter_mut().filter(|account| is_reset(account)) {
            account.info = AccountInfo { balance: account.info.balance, ..AccountInfo::default() };
            account.marks &= !(Mark::Destroyed as u8);
        }
    }

    /// The accounts and slots that were accessed, and that [`Self::changes`] has not listed.
    pub(crate) fn reads(&self) -> StateReads {
        let accounts = self.accounts.entries();
        let unchanged = accounts.iter().filter(|it| it.is(Mark::Accessed) && it.change.is_none());
        let slots = self.storage.all().iter().filter_map(|slot| {
            let owner = &accounts[slot.owner.index()];
            let is_listed = !word::eq(slot.value, slot.original) && !owner.is(Mark::Destroyed);
            (slot.is_accessed && !is_listed).then_some((owner.address, slot.key))
        });
        StateReads { accounts: unchanged.map(|it| it.address).collect(), slots: slots.collect() }
    }

    /// The accounts and slots that now differ from the database.
    pub(crate) fn changes(&mut self, clear_empty_accounts: bool) -> Vec<AccountChange> {
        let accounts = self.accounts.entries_mut();
        let mut changes = Vec::with_capacity(accounts.len());
        for account in accounts.iter_mut() {
            let remains = account.remains(clear_empty_accounts);
            let has_changed = match &account.original {
                Some(old) => !remains || !is_same(old, &account.info),
                None => remains,
            };
            if has_changed {
                account.record(remains, &mut changes);
            }
        }
        for slot in self.storage.all().iter().filter(|slot| !word::eq(slot.value, slot.original)) {
            let account = &mut accounts[slot.owner.index()];
            if account.remains(clear_empty_accounts) {
                let index = account.change.unwrap_or_else(|| account.record(true, &mut changes));
                let change = SlotChange { key: slot.key, before: slot.original, after: slot.value };
                changes[index as usize].storage.push(change);
            }
        }
        changes
    }

    /// Forgets the transaction, and keeps the allocations for the next.
    #[inline]
    pub(crate) fn clear(&mut self) {
        const KEPT_RECORDS: usize = 1 << 16;
        self.accounts.clear();
        self.storage.clear();
        self.transient.clear();
        self.undo.clear();
        self.undo.shrink_to(KEPT_RECORDS);
        self.replaced_code.clear();
        self.logs.clear();
        self.refund = 0;
        self.omitted = 0;
    }
}

impl Journal {
    /// A copy with a shorter undo log, for a debugger's checkpoints. `last` is the latest
    /// checkpoint that may be reverted to. Of the writes to one slot since then, a revert needs
    /// only the first.
    pub(crate) fn compact_copy(&self, last: Checkpoint) -> Self {
        let (older, recent) = self.undo.split_at(last.undo);
        let mut undo = older.to_vec();
        let mut written = HashSet::new();
        let mut count = 0;
        for record in recent {
            match *record {
                Undo::Storage(slot, _) if !written.insert((slot, true)) => count += 1,
                Undo::Transient(slot, _) if !written.insert((slot, false)) => count += 1,
                _ => undo.push(record.clone()),
            }
        }
        // The `Omitted` record itself counts as one of those dropped.
        undo.extend((count > 0).then(|| Undo::Omitted(count - 1)));
        Self {
            accounts: self.accounts.clone(),
            storage: self.storage.clone(),
            transient: self.transient.clone(),
            undo,
            omitted: self.omitted + count.saturating_sub(1),
            replaced_code: self.replaced_code.clone(),
            logs: self.logs.clone(),
            refund: self.refund,
        }
    }

    /// Roughly how many bytes a copy takes.
    pub(crate) fn size(&self) -> usize {
        let slots = self.storage.all().len() + self.transient.all().len();
        let records = slots + 2 * self.accounts.entries().len() + 2 * self.logs.len();
        records * size_of::<super::slots::Slot>() + size_of_val(&self.undo[..])
    }
}
