//! Passes a finished run's cells on to the next run on the same thread.
//!
//! A contract call makes some hundreds of small objects and is over before the first collection, so
//! otherwise each object would cost a call of the system's allocator.

use std::{cell::Cell, mem};

use super::{Compound, Heap, slab::Slab};
use crate::{Item, integer::Integer};

/// A heap that has used more is freed. Each cell that is passed on keeps at most some hundreds of bytes.
const MAX_CELLS: usize = 4_096;

type Slabs = (Slab<Integer>, Slab<Vec<u8>>, Slab<Compound<Vec<Item>>>);

thread_local! {
    static LAST_RUNS: Cell<Option<Slabs>> = const { Cell::new(None) };
}

impl Heap {
    /// An empty heap. It hands out the same handles as [`Heap::default`] would.
    pub(crate) fn reused() -> Self {
        let mut heap = Self::default();
        if let Ok(Some(slabs)) = LAST_RUNS.try_with(Cell::take) {
            (heap.integers, heap.bytes, heap.lists) = slabs;
        }
        heap
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // A panic may have left a collection half done.
        if self.cell_count() > MAX_CELLS || std::thread::panicking() {
            return;
        }
        self.sweep();
        self.integers.reset();
        self.bytes.reset();
        self.lists.reset();
        let slabs =
            (mem::take(&mut self.integers), mem::take(&mut self.bytes), mem::take(&mut self.lists));
        // This fails only while the thread ends.
        _ = LAST_RUNS.try_with(|last| last.set(Some(slabs)));
    }
}
