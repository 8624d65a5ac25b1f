//! Counts the transactions that make each kind of call, to find the paths worth translating.
//!
//! Every frame is looked up, and most code never gets hot. So the counts are in one small table that
//! needs no lock and no allocation, and not in the cache's entries.
//!
//! A kind of call has one slot. While another kind holds that slot, each visit takes one from the
//! holder's count, so the slot goes to whichever is more frequent and old counts fade. Threads may
//! lose each other's updates. All that only changes when code is translated.

use std::{
    hash::BuildHasher,
    sync::{
        OnceLock,
        atomic::{AtomicU8, AtomicU32, Ordering::Relaxed},
    },
};

use alloy_primitives::B256;
use foldhash::fast::FixedState;

/// Several times as many as the paths that a cache of the default size can hold.
const SLOTS: usize = 1 << 14;

/// A hot count stops here. Its slot is then only read, so threads do not contend for it.
const MAX_COUNT: u8 = 64;

/// A hash of a call's code, its function selector and the length of its input. Those tell most of a
/// contract's paths apart before any is translated.
#[derive(Clone, Copy)]
pub(crate) struct CallKey([u8; 8]);

impl CallKey {
    #[inline]
    pub(crate) fn new(code_hash: &B256, input: &[u8]) -> Self {
        let selector = input.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes));
        let call = (input.len() as u64) << 32 | u64::from(selector);
        let code = u64::from_le_bytes(code_hash.as_chunks().0[0]);
        Self(
            FixedState::default().hash_one(u128::from(code) << 64 | u128::from(call)).to_le_bytes(),
        )
    }

    /// One bit, for a small set of keys that tolerates collisions.
    #[inline]
    pub(crate) fn bit(self) -> u64 {
        1 << (self.0[4] % 64)
    }
}

#[derive(Default)]
pub(super) struct Visits {
    /// The bytes of a slot are a count, a generation, and two bytes of its key.
    slots: OnceLock<Box<[AtomicU32]>>,
    /// Slots of any other generation are free.
    generation: AtomicU8,
}

impl Visits {
    /// Returns the key's count, after adding one to it if the visit `is_new`.
    #[inline]
    pub(super) fn count(&self, CallKey([a, b, c, d, ..]): CallKey, is_new: bool) -> u8 {
        let slots = self.slots.get_or_init(|| (0..SLOTS).map(|_| AtomicU32::new(0)).collect());
        let slot = &slots[usize::from(u16::from_le_bytes([c, d])) % SLOTS];
        let generation = self.generation.load(Relaxed);
        let owner = [generation, a, b];
        let set = |count, [generation, a, b]: [u8; 3]| {
            slot.store(u32::from_le_bytes([count, generation, a, b]), Relaxed);
            count
        };

        let [count, holder @ ..] = slot.load(Relaxed).to_le_bytes();
        if holder == owner {
            if is_new && count < MAX_COUNT { set(count + 1, owner) } else { count }
        } else if !is_new {
            0
        } else if holder[0] == generation && count > 0 {
            set(count - 1, holder);
            0
        } else {
            set(1, owner)
        }
    }

    pub(super) fn clear(&self) {
        if self.generation.fetch_add(1, Relaxed) == u8::MAX {
            self.slots.get().into_iter().flatten().for_each(|slot| slot.store(0, Relaxed));
        }
    }
}
