//! A ledger's storage while a block or an invocation runs: a map of changes over the store, with an
//! undo log.

use std::{
    cell::{OnceCell, RefCell},
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
};

use itertools::Itertools;
use pila_store::{Bytes, History, StoreError, View};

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
    view: View,
    history: History,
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
        Self {
            view,
            history,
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
        self.changes
            .get(key)
            .cloned()
            .unwrap_or_else(|| self.or_record_failure(self.history.get(&self.view, key, None)))
    }

    /// Reads and decodes a value. A value that cannot be decoded is recorded as damage to the
    /// store.
    pub(crate) fn decoded<T>(
        &self,
        key: &[u8],
        decode: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Option<T> {
        let decoded = decode(&self.get(key)?);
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
            before: before
                .clone()
                .unwrap_or_else(|| self.or_record_failure(self.history.get(&self.view, key, None))),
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
        let mut changed: VecDeque<_> =
            changed.map(|(key, value)| (key.clone(), value.clone())).collect();
        if is_backwards {
            changed.make_contiguous().reverse();
        }
        let view = self.view.clone();
        let history = self.history;
        let size_of_change = |(key, value): &(Vec<u8>, Option<Bytes>)| {
            size_of::<Entry>() + key.len() + value.as_ref().map_or(0, |value| value.len())
        };
        let size =
            size_of::<Cursor>() + prefix.len() + changed.iter().map(size_of_change).sum::<usize>();
        Cursor { view, history, prefix: prefix.to_vec(), is_backwards, changed, last: None, size }
    }

    pub(crate) fn advance(&self, cursor: &mut Cursor) -> Option<(Vec<u8>, Bytes)> {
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

    /// Records the changes as the history's next version, and returns the view.
    pub(crate) fn into_view(mut self) -> Result<View> {
        self.check()?;
        self.history.record(&mut self.view, &mem::take(&mut self.changes))?;
        Ok(self.view)
    }
}

/// Support for replaying and debugging.
impl Storage {
    /// Rewinds to just before `key` was first stored. The key must be one that is never removed.
    pub(crate) fn before(mut self, key: &[u8]) -> Result<Self> {
        let mut without = 0;
        let mut with = self.history.version(&self.view)?;
        while with - without > 1 {
            let middle = without.midpoint(with);
            *if self.history.get(&self.view, key, Some(middle))?.is_some() {
                &mut with
            } else {
                &mut without
            } = middle;
        }
        self.history.rewind(&mut self.view, without)?;
        Ok(self)
    }

    /// An in-memory storage with only these keys.
    pub(crate) fn excerpt(&self, keys: Vec<Vec<u8>>) -> Result<Self> {
        let mut excerpt = Self::new(View::default(), self.history);
        keys.into_iter().for_each(|key| excerpt.put(key.clone(), self.get(&key)));
        self.check()?;
        Ok(Self::new(excerpt.into_view()?, self.history))
    }

    pub(crate) fn note_reads(&mut self) {
        self.reads.get_or_insert_default();
    }

    fn note_read(&self, key: &[u8]) {
        self.reads.iter().for_each(|reads| _ = reads.borrow_mut().insert(key.to_vec()));
    }

    pub(crate) fn reads(&self) -> Vec<Vec<u8>> {
        self.reads.iter().flat_map(|reads| reads.borrow().clone()).collect()
    }

    pub(crate) fn written_since(&self, mark: usize) -> impl Iterator<Item = Vec<u8>> {
        self.undo.iter().skip(mark).map(|(key, _)| key.clone())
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

/// Walks keys one at a time, so that a contract pays for each that is read.
#[derive(Clone)]
pub(crate) struct Cursor {
    view: View,
    history: History,
    prefix: Vec<u8>,
    is_backwards: bool,
    changed: VecDeque<(Vec<u8>, Option<Bytes>)>,
    /// The last key taken from the store.
    last: Option<Vec<u8>>,
    /// An approximate upper bound on the cursor's size in bytes.
    pub size: usize,
}

impl Cursor {
    /// Continues from the key after this one.
    pub(crate) fn skip_past(&mut self, key: Vec<u8>) {
        self.changed.retain(|(own, _)| if self.is_backwards { *own < key } else { *own > key });
        self.last = Some(key);
    }

    pub(crate) fn next_entry(&mut self) -> Result<Option<(Vec<u8>, Bytes)>, StoreError> {
        let mut looked_up = None;
        loop {
            let stored = match looked_up.take() {
                Some(stored) => stored,
                None => self.history.neighbour(
                    &self.view,
                    &self.prefix,
                    self.last.as_deref(),
                    self.is_backwards,
                )?,
            };
            let comes_first = |(changed, _): &mut (Vec<u8>, _)| {
                stored.as_ref().is_none_or(|(key, _)| {
                    if self.is_backwards { *changed >= *key } else { *changed <= *key }
                })
            };
            let Some((key, value)) = self.changed.pop_front_if(comes_first) else {
                self.last = stored.as_ref().map(|(key, _)| key.clone()).or(self.last.take());
                return Ok(stored);
            };
            if stored.as_ref().is_some_and(|(own, _)| *own == key) {
                self.last = Some(key.clone());
            } else {
                looked_up = Some(stored);
            }
            if let Some(value) = value {
                return Ok(Some((key, value)));
            }
        }
    }
}
