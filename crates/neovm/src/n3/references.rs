//! N3's item count, which is consensus.
//!
//! Each place on a stack or in a slot counts one. A compound's contents count for as long as its
//! reference count is above zero. References from the compound itself are included, so a cycle
//! keeps counting after it is dropped.
//!
//! Adding or subtracting a compound's contents takes time in proportion to their number, yet the
//! instructions that move a compound are cheap. So a compound's last reference is released only
//! when the instruction ends, by which time the compound usually has a new place. The final count
//! does not depend on this delay, except when `APPEND` or `SETITEM` closes a cycle. Those two
//! release at once.

use crate::{Heap, Item};

#[derive(Clone, Default)]
pub(super) struct References {
    /// The count, excluding places on stacks and in slots. The reference VM subtracts nothing for a
    /// compound whose reference count is already zero, so this can drift from the true number in
    /// either direction. That drift must be reproduced.
    pub others: isize,
    /// Compounds whose last reference was dropped during this instruction, and is not yet released.
    pub dropped: Vec<Item>,
    pending: Vec<Item>,
}

impl References {
    /// Called when `item` is put in a counted place. The caller counts the place itself.
    #[inline(always)]
    pub(super) fn acquire(&mut self, heap: &mut Heap, item: Item) {
        if item.is_compound() {
            self.acquire_compound(heap, item);
        }
    }

    /// Called when `item` leaves a counted place.
    #[inline(always)]
    pub(super) fn release(&mut self, heap: &mut Heap, item: Item) {
        match heap.tally(item) {
            Some(count @ 2..) => *count -= 1,
            Some(_) => self.dropped.push(item),
            None => {}
        }
    }

    /// Releases the references that [`Self::release`] deferred, which makes the count exact.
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

    /// Releases a reference to a compound at once.
    #[inline(never)]
    pub(super) fn release_compound(&mut self, heap: &mut Heap, item: Item) {
        if let Some(places) = heap.release_flat(item) {
            self.others -= places as isize;
            return;
        }
        let mut uncounted = 0;
        let places = self.cascade(heap, item, |count| {
            let before = std::mem::replace(count, count.saturating_sub(1));
            uncounted += isize::from(before == 0);
            before == 1
        });
        self.others += uncounted - places;
    }

    /// Applies `change` to a compound's reference count. If it returns true, the compounds inside
    /// get the same change, recursively. Returns the total places of the compounds for which it
    /// returned true.
    #[inline(always)]
    fn cascade(
        &mut self,
        heap: &mut Heap,
        first: Item,
        mut change: impl FnMut(&mut u32) -> bool,
    ) -> isize {
        // Keeping the next compound out of `pending` halves the time for a long chain.
        let mut next = Some(first);
        let mut places = 0;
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
