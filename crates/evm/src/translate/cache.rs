//! The cache of translations, keyed by code hash and rules, and bounded in size.

use std::{
    fmt,
    sync::{
        Arc, LazyLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
        atomic::{AtomicU64, Ordering},
    },
};

use alloy_primitives::{B256, map::HashMap};

use super::{
    Translation,
    visits::{CallKey, Visits},
};
use crate::{Code, OpcodeRules, Rules};

/// Holds the translations of hot code, and the counts of calls that find it. Clones share it, across threads too.
///
/// When it passes its size, the half that was used least recently is dropped. That costs time only:
/// such code starts in the plain tier again.
#[derive(Clone)]
pub struct TranslationCache(Arc<Shared>);

struct Shared {
    entries: RwLock<Entries>,
    visits: Visits,
}

struct Entries {
    map: HashMap<Key, Entry>,
    size: usize,
    limit: usize,
    /// The time for least-recently-used eviction. It advances on changes and not on hits, so that
    /// threads which only read do not contend for it.
    clock: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Key(B256, OpcodeRules);

impl std::hash::Hash for Key {
    /// Hashes only the code's hash, as a process seldom uses more than one set of rules.
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write(&self.0[..16]);
    }
}

struct Entry {
    translation: Arc<Translation>,
    size: usize,
    last_used: AtomicU64,
}

/// An entry's share of the map, doubled because the map may be half empty.
const ENTRY_SIZE: usize = 2 * size_of::<(Key, Entry)>();

impl TranslationCache {
    /// The size of [`Self::shared`] and of the default: 256 MiB.
    pub const DEFAULT_SIZE: usize = 256 << 20;

    /// An empty cache that holds about `bytes` at most between transactions.
    pub fn with_size(bytes: usize) -> Self {
        let entries = Entries { map: HashMap::default(), size: 0, limit: bytes, clock: 0 };
        Self(Arc::new(Shared { entries: RwLock::new(entries), visits: Visits::default() }))
    }

    /// The cache of every EVM in the process that was not given another.
    pub fn shared() -> Self {
        static SHARED: LazyLock<TranslationCache> = LazyLock::new(TranslationCache::default);
        SHARED.clone()
    }

    /// The bytes that it holds now.
    pub fn size(&self) -> usize {
        self.read().size
    }

    /// The register tier's IR for `code` under `rules`, as text, or `None` if the cache has none.
    /// Only the paths that have run are translated. The text is for reading, and may change between
    /// releases.
    ///
    /// ```text
    /// b0:
    ///     r1 = calldataload 0
    ///     if_lt r1, 10, b1, else ?
    /// b1:
    ///   + r0 = add r1, 1
    ///     jump b2                  ; charges 31
    /// ```
    ///
    /// `b1` is a block, `r1` a register, and `?` a branch that has not been taken. `+` marks an op
    /// that shares one dispatch with the next. `deferred N` after an op is the static gas that the
    /// frame has run up by then, and `charges N` is where it pays.
    pub fn listing(&self, code: &Code, rules: &Rules) -> Option<String> {
        let translation = self.read().touch(&Key(code.hash(), rules.opcodes))?;
        translation.listing()
    }

    /// Forgets all counts and translations.
    pub fn clear(&self) {
        let mut entries = self.write();
        entries.map.clear();
        entries.size = 0;
        self.0.visits.clear();
    }

    fn read(&self) -> RwLockReadGuard<'_, Entries> {
        self.0.entries.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Entries> {
        self.0.entries.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// See [`Visits::count`].
    #[inline]
    pub(crate) fn count_visit(&self, key: CallKey, is_new: bool) -> u8 {
        self.0.visits.count(key, is_new)
    }

    pub(crate) fn entry(&self, hash: B256, rules: &OpcodeRules) -> Arc<Translation> {
        let key = Key(hash, *rules);
        let known = self.read().touch(&key);
        known.unwrap_or_else(|| {
            let mut entries = self.write();
            let empty =
                || Entry { translation: Arc::default(), size: 0, last_used: AtomicU64::new(0) };
            let entry = entries.map.entry(key).or_insert_with(empty);
            let translation = entry.translation.clone();
            let size = entry.size;
            entries.resize(&key, size.max(ENTRY_SIZE + size_of::<Translation>()));
            translation
        })
    }

    /// Updates the size of a translation that has grown, and evicts others if need be.
    pub(crate) fn measure(&self, hash: B256, rules: &OpcodeRules) {
        let key = Key(hash, *rules);
        let Some(translation) = self.read().touch(&key) else { return };
        let size = ENTRY_SIZE + translation.size_in_bytes();
        self.write().resize(&key, size);
    }
}

impl Entries {
    fn touch(&self, key: &Key) -> Option<Arc<Translation>> {
        let entry = self.map.get(key)?;
        if entry.last_used.load(Ordering::Relaxed) != self.clock {
            entry.last_used.store(self.clock, Ordering::Relaxed);
        }
        Some(entry.translation.clone())
    }

    fn resize(&mut self, key: &Key, size: usize) {
        let Some(entry) = self.map.get_mut(key) else { return };
        self.clock += 1;
        self.size = self.size - entry.size + size;
        entry.size = size;
        entry.last_used = AtomicU64::new(self.clock);
        if self.size <= self.limit {
            return;
        }
        let mut by_age: Vec<_> = self
            .map
            .iter()
            .map(|(key, entry)| (entry.last_used.load(Ordering::Relaxed), *key))
            .collect();
        by_age.sort_unstable_by_key(|&(last_used, _)| last_used);
        for (_, key) in by_age {
            if self.size > self.limit / 2 {
                self.size -= self.map.remove(&key).map_or(0, |entry| entry.size);
            }
        }
    }
}

impl Default for TranslationCache {
    fn default() -> Self {
        Self::with_size(Self::DEFAULT_SIZE)
    }
}

impl fmt::Debug for TranslationCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TranslationCache").field("size", &self.size()).finish_non_exhaustive()
    }
}
