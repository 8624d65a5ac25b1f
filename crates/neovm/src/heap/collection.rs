//! Garbage collection, by marking and sweeping.

use std::mem;

use super::{HEAP_LIMIT, Heap, OVERHEAD};
use crate::{Fault, Item, fault::require};

/// At least this many bytes are allocated between two collections.
const MIN_ALLOWANCE: usize = 1 << 16;

/// Visiting an item and sweeping its cell takes about as long as filling this many bytes of a new
/// object. Allowing that much allocation for each visit keeps collecting cheaper than allocating.
const ALLOWANCE_PER_VISIT: usize = 512;

/// A cap on that allowance, so that the garbage stays in the processor's caches.
const MAX_ALLOWANCE_FOR_VISITS: usize = 1 << 21;

impl Heap {
    #[inline(always)]
    pub(crate) fn wants_collection(&self) -> bool {
        self.allocated > MIN_ALLOWANCE + self.allowance
    }

    /// Frees every object that is not reachable from `roots`, the kept items or the templates.
    #[cold]
    pub(crate) fn collect(&mut self, roots: impl Iterator<Item = Item>) -> Result<(), Fault> {
        let roots: Vec<Item> =
            roots.chain(self.kept.iter().copied()).chain(self.copies.templates()).collect();
        let roots_size = size_of_val(&*roots);
        let visits = self.mark(roots);
        self.forget_unmarked();
        let live = roots_size + self.sweep();

        let cells = self.cell_count();
        let for_visits = (visits * ALLOWANCE_PER_VISIT).min(MAX_ALLOWANCE_FOR_VISITS);
        self.allocated = 0;
        self.allowance =
            for_visits + visits * size_of::<Item>() / 2 + live / 4 + cells * OVERHEAD / 4;
        require(live as u64 <= HEAP_LIMIT, || Fault::MemoryLimit)
    }

    /// Marks everything reachable from these items, and returns the number of items visited.
    fn mark(&mut self, mut unmarked: Vec<Item>) -> usize {
        let is_object =
            |item: &Item| !matches!(item, Item::Null | Item::False | Item::True | Item::Integer(_));
        let mut visits = unmarked.len();
        while let Some(item) = unmarked.pop() {
            match item {
                Item::WideInteger(handle) => _ = self.integers.mark(handle),
                Item::Bytes(handle) | Item::Buffer(handle) | Item::HugeInteger(handle) => {
                    _ = self.bytes.mark(handle)
                }
                Item::Array(handle) | Item::Struct(handle) if self.lists.mark(handle) => {
                    visits += self.list(handle).len();
                    unmarked.extend(self.list(handle).iter().copied().filter(is_object));
                }
                Item::Map(handle) if self.maps.mark(handle) => {
                    visits += 2 * self.map(handle).len();
                    for (key, value) in self.map(handle).iter() {
                        unmarked.extend([key, value].into_iter().filter(is_object));
                    }
                }
                _ => {}
            }
        }
        visits
    }

    /// Drops the cached facts and lazy copies of unmarked objects, whose handles will be reused.
    fn forget_unmarked(&mut self) {
        let (mut copies, mut facts) = (mem::take(&mut self.copies), mem::take(&mut self.facts));
        let is_marked = |item| match item {
            Item::Bytes(handle) | Item::Buffer(handle) | Item::HugeInteger(handle) => {
                self.bytes.is_marked(handle)
            }
            Item::Array(handle) | Item::Struct(handle) => self.lists.is_marked(handle),
            Item::Map(handle) => self.maps.is_marked(handle),
            _ => true,
        };
        copies.retain(is_marked);
        facts.retain(is_marked);
        (self.copies, self.facts) = (copies, facts);
    }

    /// Frees the unmarked objects, and returns the size of the others in bytes.
    pub(super) fn sweep(&mut self) -> usize {
        let lists = self.lists.sweep(
            |list| list.content.capacity() * size_of::<Item>(),
            |list| {
                list.tally = 0;
                list.was_compared = false;
                list.is_flat = false;
                self.spare_lists.recycle(&mut list.content);
            },
        );
        lists
            + self.integers.sweep(|_| 0, |_| {})
            + self.bytes.sweep(Vec::capacity, |bytes| self.spare_bytes.recycle(bytes))
            + self.maps.sweep(
                |map| map.content.size_in_bytes(),
                |map| mem::take(map).content.recycle(&mut self.spare_maps),
            )
    }
}
