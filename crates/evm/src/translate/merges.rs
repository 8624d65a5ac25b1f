//! Decides where paths merge.
//!
//! Translation continues through a `JUMPDEST` with its known constants. When a second predecessor
//! reaches that `JUMPDEST`, it becomes a merge point: later paths move their stack to the canonical
//! layout and jump to one shared translation.
//!
//! A `JUMPDEST` counts as a different point for each height of the stack and each set of return
//! addresses on it. So an internal function is translated once for each call site, which inlines
//! it, and its return is a jump to a constant.

use std::hash::{BuildHasher, Hash};

use alloy_primitives::map::{HashMap, HashSet};
use foldhash::fast::FixedState;

use crate::ir::window::Caller;

/// A `JUMPDEST`, with the facts that hold for every path that merges there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct MergePoint {
    pub pc: usize,
    pub height: usize,
    /// The stack slots that hold labels, each with its pc, bottom first. These need no register.
    pub labels: Vec<(u16, u32)>,
    pub has_slid: bool,
}

/// A collision only makes paths merge earlier or later than they should, which is harmless. The
/// seed is fixed so that code is translated the same way in every run.
pub(super) fn fingerprint(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Paths that diverged earlier can reach a `JUMPDEST` by the same edge. This many of them may each
/// get their own copy of the code after it.
const MAX_COPIES: u8 = 3;

/// A limit is needed because a return from a recursive function tests for its callers one by one.
const MAX_CALLERS: usize = 128;

struct Predecessors {
    first_predecessor: u64,
    /// How many more paths may continue through the `JUMPDEST` without merging.
    copies_left: u8,
}

#[derive(Default)]
pub(super) struct Merges {
    /// Keyed by the fingerprint of a [`MergePoint`].
    predecessors: HashMap<u64, Predecessors>,
    /// Set once half of the contract's limit on work is used. It stops inlining and tail
    /// duplication.
    pub avoids_duplication: bool,
    /// The entry pcs of functions that have been seen to recurse.
    pub recursive: HashSet<usize>,
    /// The call sites of recursive functions, indexed by their numbers.
    pub callers: Vec<Caller>,
}

impl Merges {
    /// Records that a path has reached `point` from `predecessor`, and returns whether it must
    /// merge there.
    pub(super) fn should_merge(&mut self, point: u64, predecessor: u64) -> bool {
        let first = Predecessors {
            first_predecessor: predecessor,
            copies_left: if self.avoids_duplication { 1 } else { MAX_COPIES },
        };
        let predecessors = self.predecessors.entry(point).or_insert(first);
        let must_merge =
            predecessors.first_predecessor != predecessor || predecessors.copies_left == 0;
        predecessors.copies_left = if must_merge { 0 } else { predecessors.copies_left - 1 };
        must_merge
    }

    /// Makes all later paths merge at `point`.
    pub(super) fn force_merge(&mut self, point: u64) {
        self.predecessors.insert(point, Predecessors { first_predecessor: 0, copies_left: 0 });
    }

    /// The caller's number, which is assigned if it is new. Returns `None` if there are too many.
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
