//! A ledger's storage while a block or an invocation runs: a map of changes over the store, with an
//! undo log.

mod cursor;
mod snapshot;

use std::{
    cell::{OnceCell, RefCell},
    collections::{BTreeMap, BTreeSet},
};

pub(crate) use cursor::Cursor;
use itertools::Itertools;
use pila_store::{Bytes, History, View};
pub(crate) use snapshot::Snapshot;

use crate::{Encoding, Error, Result};

/// A key and its value.
pub(crate) type Entry = (Vec<u8>, Bytes);

pub(crate) fn entry_size((key, value): &Entry) -> usize {
    size_of::<Entry>() + key.len() + value.len()
}

type Changes = BTreeMap<Vec<u8>, Option<Bytes>>;

/// Reads never return an error. A failed read is recorded and returns `None`, so [`Self::check`]
/// must be called before any result is used.
#[derive(Clone)]
pub(crate) struct Storage {
    snapshot: Snapshot,
    changes: Changes,
    /// The undo log: each key that was written, with its previous entry in `changes`.
    undo: Vec<(Vec<u8>, Option<Option<Bytes>>)>,
    failure: OnceCell<Error>,
    /// The keys that were read or written, if [`Self::note_reads`] has turned tracking on.
    reads: Option<RefCell<BTreeSet<Vec<u8>>>>,
}

/// A key that a run changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StorageChange {
    /// The key, prefixed with its contract: on N3 the contract's id in four bytes, on Legacy its
    /// hash.
    pub key: Vec<u8>,
    /// The old value, or `None` if the key is new.
    pub before: Option<Bytes>,
    /// The new value, or `None` if the key was removed.
    pub after: Option<Bytes>,
}

impl Storage {
    pub(crate) fn new(view: View, history: History) -> Self {
        Self::over(Snapshot::new(view, history))
    }

    pub(crate) fn over(snapshot: Snapshot) -> Self {
        Self {
            snapshot,
            changes: Changes::new(),
            undo: Vec::new(),
            failure: OnceCell::new(),
            reads: None,
        }
    }

    fn or_record_failure<T>(&self, result: Result<Option<T>, impl Into<Error>>) -> Option<T> {
        result.map_err(|error| self.failure.set(error.into())).ok()?
    }

    /// Makes [`Self::check`] give this error, unless there is an earlier one.
    pub(crate) fn fail(&self, error: Error) {
        self.failure.get_or_init(|| error);
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub(crate) fn get(&self, key: &[u8]) -> Option<Bytes> {
        self.note_read(key);
        self.changes.get(key).cloned().unwrap_or_else(|| self.committed(key))
    }

    /// [`Self::get`] for a value that is only looked at, which saves counting a reference to it.
    #[inline]
    pub(crate) fn read<T>(&self, key: &[u8], read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        self.note_read(key);
        match self.changes.get(key) {
            Some(changed) => changed.as_deref().map(read),
            None => self.committed(key).as_deref().map(read),
        }
    }

    /// After a failure nothing more is read. The run's result is discarded anyway, and each read
    /// from a fork's unreachable node would wait for its own time-out.
    fn committed(&self, key: &[u8]) -> Option<Bytes> {
        self.failure.get().is_none().then(|| self.or_record_failure(self.snapshot.get(key)))?
    }

    /// Whether a key was written on this chain, and not only on the one that it is a fork of.
    pub(crate) fn has_locally(&self, key: &[u8]) -> bool {
        match self.changes.get(key) {
            Some(changed) => changed.is_some(),
            None => self.or_record_failure(self.snapshot.local(key)).is_some(),
        }
    }

    /// Reads and decodes a value. A value that cannot be decoded is recorded as damage to the
    /// store.
    pub(crate) fn decoded<T>(
        &self,
        key: &[u8],
        decode: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Option<T> {
        let decoded = self.read(key, decode)?;
        self.or_record_failure(
            decoded.ok_or_else(|| Error::damaged("a record of the Neo chain")).map(Some),
        )
    }

    pub(crate) fn record<T: Encoding>(&self, key: &[u8]) -> Option<T> {
        self.decoded(key, |bytes| T::from_bytes(bytes).ok())
    }

    pub(crate) fn set(&mut self, key: Vec<u8>, value: impl Into<Bytes>) {
        self.put(key, Some(value.into()));
    }

    pub(crate) fn remove(&mut self, key: Vec<u8>) {
        self.put(key, None);
    }

    pub(crate) fn put(&mut self, key: Vec<u8>, value: Option<Bytes>) {
        self.note_read(&key);
        let before = self.changes.insert(key.clone(), value);
        self.undo.push((key, before));
    }

    /// The current position in the undo log.
    pub(crate) fn mark(&self) -> usize {
        self.undo.len()
    }

    pub(crate) fn undo_since(&mut self, mark: usize) {
        for (key, before) in self.undo.drain(mark..).rev() {
            match before {
                Some(value) => self.changes.insert(key, value),
                None => self.changes.remove(&key),
            };
        }
    }

    /// The net changes since `mark`, sorted by key.
    pub(crate) fn changes_since(&self, mark: usize) -> Vec<StorageChange> {
        let first_writes: BTreeMap<_, _> =
            self.undo[mark..].iter().rev().map(|(key, before)| (key, before)).collect();
        let change = |(key, before): (&Vec<u8>, &Option<Option<Bytes>>)| StorageChange {
            key: key.clone(),
            before: before.clone().unwrap_or_else(|| self.committed(key)),
            after: self.get(key),
        };
        first_writes
            .into_iter()
            .map(change)
            .filter(|change| change.before != change.after)
            .collect()
    }

    /// A cursor over the keys with a prefix. It does not see later writes.
    pub(crate) fn cursor(&self, prefix: &[u8], is_backwards: bool) -> Cursor {
        let changed =
            self.changes.range(prefix.to_vec()..).take_while(|(key, _)| key.starts_with(prefix));
        let changed = changed.map(|(key, value)| (key.clone(), value.clone())).collect();
        Cursor::new(self.snapshot.clone(), prefix, is_backwards, changed)
    }

    pub(crate) fn advance(&self, cursor: &mut Cursor) -> Option<(Vec<u8>, Bytes)> {
        self.check().ok()?;
        self.or_record_failure(cursor.next_entry()).inspect(|(key, _)| self.note_read(key))
    }

    pub(crate) fn scan(
        &self,
        prefix: &[u8],
        is_backwards: bool,
    ) -> impl Iterator<Item = (Vec<u8>, Bytes)> + use<'_> {
        let mut cursor = self.cursor(prefix, is_backwards);
        std::iter::from_fn(move || self.advance(&mut cursor))
    }

    /// Records the changes as the history's next version.
    pub(crate) fn into_snapshot(self) -> Result<Snapshot> {
        self.check()?;
        self.snapshot.record(self.changes)
    }

    /// The view of [`Self::into_snapshot`].
    pub(crate) fn into_view(self) -> Result<View> {
        Ok(self.into_snapshot()?.view)
    }
}

/// Support for replaying and debugging.
impl Storage {
    /// The storage as it was just before `key` was first stored.
    pub(crate) fn before(self, key: &[u8]) -> Result<Self> {
        Ok(Self::over(self.snapshot.before(key)?))
    }

    /// An in-memory storage with only these keys.
    pub(crate) fn excerpt(&self, keys: Vec<Vec<u8>>) -> Result<Self> {
        let mut excerpt = Self::new(View::default(), self.snapshot.history);
        keys.into_iter().for_each(|key| excerpt.put(key.clone(), self.get(&key)));
        self.check()?;
        Ok(Self::new(excerpt.into_view()?, self.snapshot.history))
    }

    pub(crate) fn note_reads(&mut self) {
        self.reads.get_or_insert_default();
    }

    #[inline]
    fn note_read(&self, key: &[u8]) {
        self.reads.iter().for_each(|reads| _ = reads.borrow_mut().insert(key.to_vec()));
    }

    pub(crate) fn reads(&self) -> Vec<Vec<u8>> {
        self.reads.iter().flat_map(|reads| reads.borrow().clone()).collect()
    }

    pub(crate) fn written_since(&self, mark: usize) -> impl Iterator<Item = &[u8]> {
        self.undo.iter().skip(mark).map(|(key, _)| &key[..])
    }

    /// The approximate size of a clone, in bytes.
    pub(crate) fn size(&self) -> usize {
        const PER_KEY: usize = 160;
        PER_KEY
            * (self.changes.len()
                + self.undo.len()
                + self.reads.as_ref().map_or(0, |it| it.borrow().len()))
    }

    /// Up to `limit` entries for a debugger, chosen in this order: keys written since `mark`, keys
    /// read, and keys with `prefix`. `is_shown` filters the first two groups, and is told whether
    /// the key was written.
    pub(crate) fn overview(
        &self,
        mark: usize,
        prefix: Option<&[u8]>,
        is_shown: impl Fn(&[u8], bool) -> bool,
        limit: usize,
    ) -> Vec<StorageChange> {
        // The debugger's reads must not be tracked as the run's.
        let this = Self { reads: None, ..self.clone() };
        let written = self
            .undo
            .iter()
            .skip(mark)
            .rev()
            .map(|(key, _)| key.clone())
            .filter(|key| is_shown(key, true));
        let read =
            self.reads().into_iter().filter(|key| is_shown(key, false) && this.get(key).is_some());
        let others =
            prefix.into_iter().flat_map(|prefix| this.scan(prefix, false)).map(|(key, _)| key);
        let keys: BTreeSet<_> = written.chain(read).chain(others).unique().take(limit).collect();
        let mut before = this.clone();
        before.undo_since(mark.min(before.mark()));
        keys.into_iter()
            .map(|key| StorageChange { before: before.get(&key), after: this.get(&key), key })
            .collect()
    }
}
