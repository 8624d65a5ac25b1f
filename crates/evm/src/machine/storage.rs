//! Storage, its prices and its refunds.

use super::{Machine, Stop};
use crate::{
    Access, GasSchedule,
    state::{AccountId, Mark, SlotId},
    table::Vacancy,
    word::{self, Word},
};

impl Machine<'_> {
    /// [`Self::warm_slot`], for an instruction.
    #[inline(always)]
    fn access_slot(
        &mut self,
        key: &Word,
        surcharge: impl FnOnce(&GasSchedule) -> u64,
    ) -> Result<SlotId, Stop> {
        let slot = self.warm_slot(self.message.account, word::load(key), surcharge)?;
        self.journal().storage[slot].is_accessed = true;
        Ok(slot)
    }

    /// Warms a slot. If it was cold, charges what `surcharge` picks from the schedule.
    #[inline(always)]
    pub(crate) fn warm_slot(
        &mut self,
        owner: AccountId,
        key: Word,
        surcharge: impl FnOnce(&GasSchedule) -> u64,
    ) -> Result<SlotId, Stop> {
        match self.buffers.journal.storage.find(owner, key) {
            Ok(slot) if self.buffers.journal.storage[slot].warm => Ok(slot),
            found => self.warm_cold_slot(found, owner, &key, surcharge(&self.env.rules.gas)),
        }
    }

    #[inline(never)]
    fn warm_cold_slot(
        &mut self,
        found: Result<SlotId, Vacancy>,
        owner: AccountId,
        key: &Word,
        surcharge: u64,
    ) -> Result<SlotId, Stop> {
        if self.env.rules.access_lists {
            self.gas.charge(surcharge)?;
        }
        self.check_record_limit()?;
        let slot = match found {
            Ok(slot) => slot,
            Err(at) => self.load_slot(at, owner, word::load(key))?,
        };
        self.journal().warm_slot(slot);
        Ok(slot)
    }

    /// Brings a slot into the journal, where it starts cold.
    #[inline(always)]
    pub(crate) fn load_slot(
        &mut self,
        at: Vacancy,
        owner: AccountId,
        key: Word,
    ) -> Result<SlotId, Stop> {
        let account = &self.buffers.journal[owner];
        let address = account.address;
        let value = if account.original.is_none() || account.is(Mark::Created) {
            Word::ZERO
        } else {
            self.read(|database| database.storage(address, key))?
        };
        Ok(self.journal().storage.insert(at, owner, key, value))
    }

    #[inline(never)]
    pub(super) fn sload(&mut self, key: &Word) -> Result<&Word, Stop> {
        let slot = self.access_slot(key, GasSchedule::cold_slot_surcharge)?;
        if self.overrides().is_some_and(|it| it.reports_storage) {
            self.report(|address| Access::Load { address, key: *key })?;
        }
        Ok(&self.buffers.journal.storage[slot].value)
    }

    #[inline(never)]
    pub(super) fn sstore(&mut self, key: &Word, value: &Word) -> Result<(), Stop> {
        self.require_writable()?;
        let rules = self.env.rules;
        // EIP-2200: the stipend of a plain transfer must never be enough to write.
        if rules.storage_sentry && self.gas.left() <= rules.gas.stipend() {
            return Err(Stop::OutOfGas);
        }
        let id = self.access_slot(key, |prices| prices.storage_write_cold.into())?;
        if self.overrides().is_some_and(|it| it.reports_storage) {
            self.report(|address| Access::Store { address, key: *key })?;
        }
        let slot = &self.buffers.journal.storage[id];
        let value = word::load(value);
        let (original, current) = (word::load(&slot.original), word::load(&slot.value));
        let (cost, refund) = if rules.net_storage_metering {
            self.net_price(original, current, value)
        } else {
            self.flat_price(current, value)
        };
        self.gas.charge(cost)?;
        if !word::eq(current, value) {
            if let Some(prices) = &rules.gas.state
                && word::is_zero(original)
            {
                if word::is_zero(current) {
                    self.charge_state_gas(prices.slot.into())?;
                } else if word::is_zero(value) {
                    self.refill_state_gas(prices.slot.into());
                }
            }
            self.check_record_limit()?;
            let journal = self.journal();
            journal.refund = journal.refund.saturating_add(refund);
            journal.store(id, value);
        }
        Ok(())
    }

    /// The cost of an `SSTORE` and its change to the refund, before Istanbul.
    #[inline]
    fn flat_price(&self, current: Word, new: Word) -> (u64, i64) {
        let prices = &self.env.rules.gas;
        match (word::is_zero(current), word::is_zero(new)) {
            (true, false) => (prices.storage_set.into(), 0),
            (false, true) => (prices.storage_update.into(), prices.storage_clear_refund.into()),
            _ => (prices.storage_update.into(), 0),
        }
    }

    /// The cost and the change to the refund under EIP-2200, where only a slot's first change in a
    /// transaction pays for a write.
    #[inline(always)]
    fn net_price(&self, original: Word, current: Word, new: Word) -> (u64, i64) {
        let rules = self.env.rules;
        let read = u64::from(rules.opcodes.sload_gas);
        if word::eq(current, new) {
            return (read, 0);
        }
        let (write, clearing) = if word::is_zero(original) {
            (u64::from(rules.gas.storage_set), 0)
        } else {
            let cleared = i64::from(word::is_zero(new)) - i64::from(word::is_zero(current));
            (rules.gas.storage_update.into(), cleared * i64::from(rules.gas.storage_clear_refund))
        };
        if word::eq(original, current) {
            (write, clearing)
        } else if word::eq(original, new) {
            (read, clearing + write as i64 - read as i64)
        } else {
            (read, clearing)
        }
    }

    #[inline(never)]
    pub(super) fn tload(&self, key: &Word) -> Word {
        self.buffers.journal.transient(self.message.account, word::load(key))
    }

    #[inline(never)]
    pub(super) fn tstore(&mut self, key: &Word, value: &Word) -> Result<(), Stop> {
        self.require_writable()?;
        self.check_record_limit()?;
        let account = self.message.account;
        self.journal().store_transient(account, word::load(key), word::load(value));
        Ok(())
    }
}
