//! Finds where paths meet.
//!
//! A path runs on through a `JUMPDEST`, keeping all that it knows, until a second way to that place
//! turns up. From then on paths end there, with the stack in order, and share what follows. Places
//! are told apart by their return addresses too, which inlines internal functions.

use std::hash::{BuildHasher, Hash};

use alloy_primitives::map::{HashMap, HashSet};
use foldhash::fast::FixedState;

use crate::ir::window::Caller;

/// A `JUMPDEST`, and what all paths that meet there agree on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct MergePoint {
    pub pc: usize,
    pub height: usize,
    /// Stack positions that hold labels, bottom first. These need no register.
    pub labels: Vec<(u16, u32)>,
    pub has_slid: bool,
}

/// A collision can only make paths meet early or late, which is harmless. The seed is fixed so that
/// code is translated alike in every run.
pub(super) fn fingerprint(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Paths that differ further back come to a place the same way. So many may each have a copy of it.
const MAX_COPIES: u8 = 3;

/// A return from a recursion tries the callers one by one.
const MAX_CALLERS: usize = 128;

struct Predecessors {
    first_predecessor: u64,
    /// How many more paths may run on through the place.
    copies_left: u8,
}

#[derive(Default)]
pub(super) struct Merges {
    /// By the fingerprint of a place.
    predecessors: HashMap<u64, Predecessors>,
    /// Set when the budget runs low: no code is then translated twice for the sake of speed.
    pub avoids_duplication: bool,
    /// The entries of functions that were seen to recur.
    pub recursive: HashSet<usize>,
    /// By number.
    pub callers: Vec<Caller>,
}

impl Merges {
    /// Whether a path from `predecessor` is to end at `place`.
    pub(super) fn should_merge(&mut self, place: u64, predecessor: u64) -> bool {
        let first = Predecessors {
            first_predecessor: predecessor,
            copies_left: if self.avoids_duplication { 1 } else { MAX_COPIES },
        };
        let predecessors = self.predecessors.entry(place).or_insert(first);
        let meets = predecessors.first_predecessor != predecessor || predecessors.copies_left == 0;
        predecessors.copies_left = if meets { 0 } else { predecessors.copies_left - 1 };
        meets
    }

    /// Ends all later paths at `place`.
    pub(super) fn force_merge(&mut self, place: u64) {
        self.predecessors.insert(place, Predecessors { first_predecessor: 0, copies_left: 0 });
    }

    /// `None` if there are too many callers.
    pub(super) fn number(&mut self, caller: Caller) -> Option<u16> {
        let known = self.callers.iter().position(|other| *other == caller);
        if known.is_none() && self.callers.len() < MAX_CALLERS {
            self.callers.push(caller);
            return Some(self.callers.len() as u16 - 1);
        }
        known.map(|number| number as u16)
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.predecessors.capacity() * size_of::<(u64, Predecessors)>()
            + self.recursive.capacity() * size_of::<usize>()
            + self.callers.capacity() * 2 * size_of::<Caller>()
    }
}
