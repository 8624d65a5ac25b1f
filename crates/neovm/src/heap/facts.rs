//! Cached facts about objects, which hold until the object changes or is freed.
//!
//! Neo charges the same for an instruction whatever the size of its operands. Where a script could
//! make the machine repeat slow work on the same objects, such as comparing them, the result is
//! cached here.

use foldhash::{HashMap, HashSet};

use super::Heap;
use crate::{Handle, Item};

/// Up to this length, reading bytes again is quicker than a lookup in the cache.
pub(crate) const SHORT_BYTES: usize = 128;

#[derive(Clone, Default)]
pub(crate) struct Facts {
    /// N3's compounds that no instruction may change.
    pub frozen: HashSet<Item>,
    /// Long byte strings and buffers that are valid UTF-8.
    texts: HashSet<Item>,
    /// The results of N3's `EQUAL` on large structs. Its size limits make equality intransitive, so
    /// results are kept for each pair.
    pub struct_comparisons: HashMap<(Item, Item), bool>,
    /// Legacy's long byte strings that were found equal.
    pub equal_bytes: Classes,
    /// Legacy's structs that were found equal.
    pub equal_structs: Classes,
}

impl Facts {
    pub(super) fn retain(&mut self, is_live: impl Fn(Item) -> bool) {
        self.frozen.retain(|&item| is_live(item));
        self.texts.retain(|&item| is_live(item));
        self.struct_comparisons.retain(|&(left, right), _| is_live(left) && is_live(right));
        self.equal_bytes.members.retain(|&item, _| is_live(item));
        self.equal_structs.members.retain(|&item, _| is_live(item));
    }

    #[inline(always)]
    pub(super) fn has_texts(&self) -> bool {
        !self.texts.is_empty()
    }

    pub(super) fn note_changed_buffer(&mut self, buffer: Handle) {
        self.texts.remove(&Item::Buffer(buffer));
    }

    /// Called when a struct that took part in a comparison changes. Any other struct may contain
    /// it, so all comparisons are forgotten.
    #[cold]
    pub(super) fn forget_struct_comparisons(&mut self) {
        self.struct_comparisons.clear();
        self.equal_structs.members.clear();
        self.equal_structs.parents.clear();
    }
}

impl Heap {
    /// Whether `item`, whose bytes are at `handle`, is valid UTF-8.
    pub(crate) fn is_text(&mut self, item: Item, handle: Handle) -> bool {
        let is_long = self.bytes(handle).len() > SHORT_BYTES;
        if is_long && self.facts.texts.contains(&item) {
            return true;
        }
        let is_text = simdutf8::basic::from_utf8(self.bytes(handle)).is_ok();
        if is_long && is_text {
            self.facts.texts.insert(item);
        }
        is_text
    }

    /// Flags a struct, so that its next change clears all cached comparisons of structs.
    #[inline]
    pub(crate) fn note_compared(&mut self, list: Handle) {
        self.lists.cells[list.index()].was_compared = true;
    }
}

/// Classes of equal objects, as a union-find structure.
#[derive(Clone, Default)]
pub(crate) struct Classes {
    /// Each object's node in the forest. A node outlives its object, since other nodes' paths may
    /// go through it.
    members: HashMap<Item, usize>,
    parents: Vec<usize>,
}

impl Classes {
    pub(crate) fn are_joined(&mut self, left: Item, right: Item) -> bool {
        match (self.members.get(&left), self.members.get(&right)) {
            (Some(&left), Some(&right)) => self.root(left) == self.root(right),
            _ => false,
        }
    }

    pub(crate) fn join(&mut self, left: Item, right: Item) {
        let [left, right] = [left, right].map(|item| {
            let node = *self.members.entry(item).or_insert_with(|| {
                self.parents.push(self.parents.len());
                self.parents.len() - 1
            });
            self.root(node)
        });
        self.parents[left.max(right)] = left.min(right);
    }

    fn root(&mut self, mut node: usize) -> usize {
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }
}
