//! The cells that hold one kind of object.

use super::OVERHEAD;
use crate::Handle;

#[derive(Default)]
pub(super) struct Slab<T> {
    /// Those after the first `used` are wiped cells of an earlier run, with their allocations.
    pub cells: Vec<T>,
    used: usize,
    is_marked: Vec<bool>,
    free: Vec<u32>,
}

impl<T: Clone> Clone for Slab<T> {
    fn clone(&self) -> Self {
        Self {
            cells: self.cells[..self.used].to_vec(),
            used: self.used,
            is_marked: self.is_marked[..self.used].to_vec(),
            free: self.free.clone(),
        }
    }
}

impl<T: Default> Slab<T> {
    /// The cells that this run has used.
    pub(super) fn used(&self) -> &[T] {
        &self.cells[..self.used]
    }

    /// Takes a free cell. It still holds whatever the last sweep left in it.
    #[inline(always)]
    pub(super) fn take(&mut self) -> (Handle, &mut T) {
        let at = self.free.pop().map_or(self.used, |at| at as usize);
        self.used += usize::from(at == self.used);
        if at >= self.cells.len() {
            self.grow();
        }
        (Handle(at as u64), &mut self.cells[at])
    }

    #[inline(never)]
    fn grow(&mut self) {
        self.cells.push(T::default());
        self.is_marked.push(false);
    }

    /// Makes a slab whose cells are all free as good as new, but keeps its allocations.
    pub(super) fn reset(&mut self) {
        self.used = 0;
        self.free.clear();
    }

    /// Marks a cell, and gives whether it was unmarked.
    pub(super) fn mark(&mut self, handle: Handle) -> bool {
        !std::mem::replace(&mut self.is_marked[handle.index()], true)
    }

    pub(super) fn is_marked(&self, handle: Handle) -> bool {
        self.is_marked[handle.index()]
    }

    /// Frees the unmarked cells, and gives the size of the others in bytes.
    pub(super) fn sweep(
        &mut self,
        size: impl Fn(&T) -> usize,
        mut wipe: impl FnMut(&mut T),
    ) -> usize {
        self.free.clear();
        let mut live = 0;
        for (at, (cell, is_marked)) in
            self.cells[..self.used].iter_mut().zip(&mut self.is_marked).enumerate().rev()
        {
            if std::mem::take(is_marked) {
                live += OVERHEAD + size(cell);
            } else {
                wipe(cell);
                self.free.push(at as u32);
            }
        }
        live
    }
}

/// A pool of the allocations of large freed objects, for reuse.
///
/// The system's allocator would return such memory to the kernel, and faulting its pages in again
/// takes many times as long as the instruction that fills them.
pub(crate) struct Spares<T> {
    vectors: Vec<Vec<T>>,
    bytes: usize,
}

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self { vectors: Vec::new(), bytes: 0 }
    }
}

/// A copy of a heap starts without spares.
impl<T> Clone for Spares<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<T> Spares<T> {
    /// A freed object with up to this many bytes of capacity keeps its allocation, for the next
    /// object in its cell.
    const SMALL: usize = 128;
    /// An object of this many bytes or more is large.
    const LARGE: usize = 4 << 10;
    const MAX_BYTES: usize = 8 << 20;

    /// Empties the contents of a freed cell.
    #[inline]
    pub(crate) fn recycle(&mut self, contents: &mut Vec<T>) {
        contents.clear();
        let bytes = contents.capacity() * size_of::<T>();
        if bytes > Self::SMALL {
            let allocation = std::mem::take(contents);
            if bytes >= Self::LARGE && self.bytes + bytes <= Self::MAX_BYTES {
                self.bytes += bytes;
                self.vectors.push(allocation);
            }
        }
    }

    /// Gives empty `contents` room for `len` elements.
    #[inline(always)]
    pub(crate) fn reserve(&mut self, contents: &mut Vec<T>, len: usize) {
        if len * size_of::<T>() >= Self::LARGE {
            *contents = self.take(len);
        } else if len > contents.capacity() {
            // Rounding up lets the next object in this cell reuse the allocation.
            *contents = Vec::with_capacity(len.max(Self::SMALL / 2 / size_of::<T>()));
        }
    }

    /// A spare of the wrong size is dropped, so that the pool adapts to the sizes that the script
    /// allocates now.
    #[inline(never)]
    fn take(&mut self, len: usize) -> Vec<T> {
        let spare = self.vectors.pop().unwrap_or_default();
        self.bytes -= spare.capacity() * size_of::<T>();
        // Unused capacity counts towards the heap's limit, which is only an eighth above what Neo
        // allows.
        if (len..=len + len / 16).contains(&spare.capacity()) {
            spare
        } else {
            Vec::with_capacity(len)
        }
    }
}
