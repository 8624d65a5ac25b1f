//! A hash table that keeps its entries in order of insertion, so that an index can stand for a key.
//! It is emptied after every transaction, and keeps its allocation.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// A table keeps room for this many entries from one transaction to the next.
const KEPT_CAPACITY: usize = 1 << 15;

#[derive(Clone)]
pub(crate) struct Table<T> {
    /// Each entry's index and hash. Storing the hash lets the table grow without reading the
    /// entries.
    index: HashTable<(u32, u32)>,
    entries: Vec<T>,
    /// Randomly seeded, because contracts choose the keys and could otherwise force collisions.
    hasher: RandomState,
}

/// The hash of a key that was not found, so that inserting it need not hash it again.
#[derive(Clone, Copy)]
pub(crate) struct Vacancy(u32);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { index: HashTable::new(), entries: Vec::new(), hasher: RandomState::default() }
    }
}

/// `hashbrown` uses both the high and the low bits of a 64-bit hash, so both halves get a copy.
#[inline(always)]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Table<T> {
    /// A copy with each entry changed in a way that keeps its key.
    pub(crate) fn map(&self, change: impl Fn(&T) -> T) -> Self {
        let entries = self.entries.iter().map(change).collect();
        Self { index: self.index.clone(), entries, hasher: self.hasher.clone() }
    }

    /// The hash of a key made of `tag` and an even number of limbs.
    #[inline(always)]
    pub(crate) fn hash<const N: usize>(&self, tag: u64, limbs: &[u64; N]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        for [low, high] in limbs.as_chunks().0 {
            hasher.write_u128(u128::from(*high) << 64 | u128::from(*low));
        }
        hasher.write_u64(tag);
        (hasher.finish() >> 32) as u32
    }

    #[inline(always)]
    pub(crate) fn find(&self, hash: u32, is_it: impl Fn(&T) -> bool) -> Result<u32, Vacancy> {
        let found = self.index.find(spread(hash), |&(at, _)| is_it(&self.entries[at as usize]));
        found.map(|&(at, _)| at).ok_or(Vacancy(hash))
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, Vacancy(hash): Vacancy, entry: T) -> u32 {
        let at = self.entries.len() as u32;
        self.entries.push(entry);
        self.index.insert_unique(spread(hash), (at, hash), |&(_, hash)| spread(hash));
        at
    }

    #[inline(always)]
    pub(crate) fn entries(&self) -> &[T] {
        &self.entries
    }

    #[inline(always)]
    pub(crate) fn entries_mut(&mut self) -> &mut [T] {
        &mut self.entries
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        if self.entries.is_empty() {
            return;
        }
        // Clearing takes time in proportion to the capacity. Drop an oversized table, so that one
        // large transaction does not slow down all later ones.
        let was_sparse = self.index.capacity() > 64 * self.entries.len().max(16);
        if was_sparse || self.entries.len() > KEPT_CAPACITY {
            *self = Self::default();
        } else {
            self.index.clear();
            self.entries.clear();
        }
    }
}
