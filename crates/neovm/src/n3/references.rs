//! N3's count of items, which is consensus.
//!
//! Each place on a stack or in a slot counts one. The contents of a compound count while anything
//! that counts refers to it, itself included: a cycle that was dropped goes on counting.
//!
//! Counting a compound in or out takes time for all that it holds, and the instructions that move one
//! are cheap. So the last reference to a compound is given up only when the instruction has ended, by
//! when the compound usually has its next place. The count at that point does not depend on the order.
//! Only `APPEND` and `SETITEM` can tell, when they close a cycle, and they do not wait.

use crate::{Heap, Item};

#[derive(Clone, Default)]
pub(super) struct References {
    /// All that counts besides the places on stacks and in slots. The reference VM does not count
    /// off a compound whose own count is zero, so this can be off either way, and must be.
    pub others: isize,
    /// Compounds whose last reference has gone during this instruction, and still counts.
    pub dropped: Vec<Item>,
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
        match heap.tally(item) {
            Some(count @ 2..) => *count -= 1,
            Some(_) => self.dropped.push(item),
            None => {}
        }
    }

    /// Gives up the references that [`Self::release`] has put off, which makes the count exact.
    #[inline(always)]
    pub(super) fn release_dropped(&mut self, heap: &mut Heap) {
        while let Some(item) = self.dropped.pop() {
            self.release_compound(heap, item);
        }
    }

    fn acquire_compound(&mut self, heap: &mut Heap, item: Item) {
        self.others += self.cascade(heap, item, |count| {
            *count += 1;
            *count == 1
        });
    }

    fn release_compound(&mut self, heap: &mut Heap, item: Item) {
        let mut uncounted = 0;
        let places = self.cascade(heap, item, |count| {
            let before = std::mem::replace(count, count.saturating_sub(1));
            uncounted += isize::from(before == 0);
            before == 1
        });
        self.others += uncounted - places;
    }

    /// Applies `change` to a compound's count. Where it gives true, the compounds in that one get the
    /// same change. Gives the number of places in all those for which it did.
    #[inline(always)]
    fn cascade(
        &mut self,
        heap: &mut Heap,
        first: Item,
        mut change: impl FnMut(&mut u32) -> bool,
    ) -> isize {
        // Keeping the next compound out of `pending` halves the time for a long chain.
        let (mut next, mut places) = (Some(first), 0);
        while let Some(item) = next.take().or_else(|| self.pending.pop()) {
            if heap.tally(item).is_some_and(&mut change) {
                places += heap.open(item, |compound| {
                    if let Some(earlier) = next.replace(compound) {
                        self.pending.push(earlier);
                    }
                });
            }
        }
        places as isize
    }
}
