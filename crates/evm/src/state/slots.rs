//! The storage slots that a transaction has loaded, in one table for all accounts.

use super::AccountId;
use crate::{
    table::{Table, Vacancy},
    word::{self, Word},
};

/// A slot's index in [`Slots`], so that an instruction looks its slot up only once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SlotId(u32);

impl SlotId {
    /// The ids of the first `count` slots.
    pub(crate) fn first(count: usize) -> impl Iterator<Item = Self> {
        (0..count as u32).map(Self)
    }
}

#[derive(Clone)]
pub(crate) struct Slot {
    pub key: Word,
    pub value: Word,
    /// Its value when the transaction began.
    pub original: Word,
    pub owner: AccountId,
    pub warm: bool,
    /// An instruction has read or written it. No revert clears this.
    pub is_accessed: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Slots(Table<Slot>);

impl Slots {
    #[inline(always)]
    pub(crate) fn find(&self, owner: AccountId, key: Word) -> Result<SlotId, Vacancy> {
        let hash = self.0.hash(owner.index() as u64, key.as_limbs());
        self.0.find(hash, |slot| word::eq(slot.key, key) && slot.owner == owner).map(SlotId)
    }

    #[inline(always)]
    pub(crate) fn insert(
        &mut self,
        at: Vacancy,
        owner: AccountId,
        key: Word,
        value: Word,
    ) -> SlotId {
        let slot = Slot { key, value, original: value, owner, warm: false, is_accessed: false };
        SlotId(self.0.insert(at, slot))
    }

    pub(crate) fn all(&self) -> &[Slot] {
        self.0.entries()
    }

    pub(crate) fn all_mut(&mut self) -> &mut [Slot] {
        self.0.entries_mut()
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}

impl std::ops::Index<SlotId> for Slots {
    type Output = Slot;

    #[inline(always)]
    fn index(&self, SlotId(index): SlotId) -> &Slot {
        &self.0.entries()[index as usize]
    }
}

impl std::ops::IndexMut<SlotId> for Slots {
    #[inline(always)]
    fn index_mut(&mut self, SlotId(index): SlotId) -> &mut Slot {
        &mut self.0.entries_mut()[index as usize]
    }
}
