//! Finds where paths meet.
//!
//! A path runs on through a `JUMPDEST`, keeping all that it knows, until a second way to that place
//! turns up. From then on paths end there, with the stack in order, and share what follows. Places
//! are told apart by their return addresses too, which inlines internal functions.

use std::hash::{BuildHasher, Hash};

use alloy_primitives::map::HashMap;
use foldhash::fast::FixedState;

/// A `JUMPDEST`, and what all paths that meet there agree on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Meeting {
    pub pc: usize,
    pub height: usize,
    /// Stack positions that hold labels, bottom first. These need no register.
    pub labels: Vec<(u16, u32)>,
}

/// A collision can only make paths meet early or late, which is harmless. The seed is fixed so that
/// code is translated alike in every run.
pub(super) fn fingerprint(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

#[derive(Default)]
pub(super) struct Merges {
    /// The origin of the first path to each place; `None` once paths meet there.
    first_origins: HashMap<u64, Option<u64>>,
    /// Set when the budget runs low: no code is then translated twice for the sake of speed.
    pub is_frugal: bool,
}

impl Merges {
    /// Whether a path from `origin` is to end at the place with this fingerprint.
    pub(super) fn meets_at(&mut self, place: u64, origin: u64) -> bool {
        match self.first_origins.get_mut(&place) {
            None => {
                self.first_origins.insert(place, Some(origin));
                false
            }
            Some(first) if *first == Some(origin) && !self.is_frugal => false,
            Some(first) => {
                *first = None;
                true
            }
        }
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.first_origins.capacity() * size_of::<(u64, Option<u64>)>()
    }
}
