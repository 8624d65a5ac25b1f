//! N3's count of items, which is consensus.
//!
//! Each place on a stack or in a slot counts one. The contents of a compound count while anything
//! that counts refers to it, itself included: a cycle that was dropped goes on counting.

use crate::{Heap, Item};

#[derive(Clone, Default)]
pub(super) struct References {
    /// All that counts besides the places on stacks and in slots. The reference VM does not count
    /// off a compound whose own count is zero, so this can be off either way, and must be.
    pub others: isize,
    pending: Vec<Item>,
}

impl References {
    /// `item` has come into a place that counts. The place itself is the caller's to count.
    #[inline(always)]
    pub(super) fn acquire(&mut self, heap: &mut Heap, item: Item) {
        if item.is_compound() {
            self.acquire_compound(heap, item);
        }
    }

    /// `item` has left such a place.
    #[inline(always)]
    pub(super) fn release(&mut self, heap: &mut Heap, item: Item) {
        if item.is_compound() {
            self.release_compound(heap, item);
        }
    }

    fn acquire_compound(&mut self, heap: &mut Heap, first: Item) {
        let mut next = Some(first);
        while let Some((item, count)) = next.and_then(|item| Some((item, heap.tally(item)?))) {
            *count += 1;
            if *count == 1 {
                self.others += self.open(heap, item);
            }
            next = self.pending.pop();
        }
    }

    fn release_compound(&mut self, heap: &mut Heap, first: Item) {
        let mut next = Some(first);
        while let Some((item, count)) = next.and_then(|item| Some((item, heap.tally(item)?))) {
            let before = std::mem::replace(count, count.saturating_sub(1));
            match before {
                0 => self.others += 1,
                1 => self.others -= self.open(heap, item),
                _ => {}
            }
            next = self.pending.pop();
        }
    }

    /// Queues the compounds in `item`, and gives its number of places: two for an entry of a map.
    fn open(&mut self, heap: &Heap, item: Item) -> isize {
        let count = heap.compounds_in(item, &mut self.pending) as isize;
        if let Item::Map(_) = item { 2 * count } else { count }
    }
}
