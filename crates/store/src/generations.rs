//! Snapshot isolation without long-lived redb transactions.
//!
//! redb cannot reuse a page while an older read transaction is open, so one slow reader would make
//! the file grow with every commit. All readers therefore share redb's newest snapshot. Each write
//! of the file starts a new *generation*, and the values that it replaced stay in an undo log in
//! memory for as long as a reader of an earlier generation needs them.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    ops::Bound,
    sync::Arc,
};

use bytes::Bytes;
use parking_lot::RwLock;

use crate::{
    Result,
    disk::Snapshot,
    view::{Entry, directed, overlay},
};

/// A scan reads at most this many entries, or about this many bytes, each time it takes the lock.
const BATCH_LENGTH: usize = 256;
const BATCH_SIZE: usize = 1 << 20;

/// The file's contents after one write. All views of that moment share one `Generation`.
pub(crate) struct Generation {
    number: u64,
    shared: Arc<RwLock<Shared>>,
}

struct Shared {
    snapshot: Snapshot,
    /// The number of the generation that `snapshot` shows.
    newest: u64,
    /// The generations that are still being read.
    live: BTreeSet<u64>,
    undo_log: UndoLog,
}

#[derive(Default)]
struct UndoLog {
    keys: BTreeMap<Box<[u8]>, Vec<Replaced>>,
    /// The number of values in the log, and the number after it was last pruned.
    len: usize,
    pruned_len: usize,
}

/// A key's value before a generation changed it. Each key's list of these is oldest first.
struct Replaced {
    by: u64,
    value: Option<Bytes>,
}

/// What a key held in a generation, or `None` if the key has not changed since.
fn value_in(generation: u64, history: &[Replaced]) -> Option<Option<Bytes>> {
    let first_later = history.partition_point(|replaced| replaced.by <= generation);
    history.get(first_later).map(|replaced| replaced.value.clone())
}

impl Generation {
    /// The file as it was opened.
    pub(crate) fn first(snapshot: Snapshot) -> Self {
        let shared = Shared { snapshot, newest: 0, live: [0].into(), undo_log: UndoLog::default() };
        Self { number: 0, shared: Arc::new(RwLock::new(shared)) }
    }

    /// The generation after the newest, made by a write that replaced these values.
    pub(crate) fn next(&self, snapshot: Snapshot, replaced: Vec<Entry>) -> Self {
        let shared = &mut *self.shared.write();
        shared.newest += 1;
        shared.undo_log.record(replaced, shared.newest, &shared.live);
        shared.snapshot = snapshot;
        shared.live.insert(shared.newest);
        Self { number: shared.newest, shared: self.shared.clone() }
    }

    /// Moves every reader to a compacted copy of the file, which has the same contents.
    pub(crate) fn move_to(&self, copy: Snapshot) {
        self.shared.write().snapshot = copy;
    }

    pub(crate) fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        let shared = self.shared.read();
        let history = shared.undo_log.keys.get(key);
        let earlier = history.and_then(|history| value_in(self.number, history));
        earlier.map_or_else(|| shared.snapshot.get(key), Ok)
    }

    /// The entries within `bounds`. They are read in batches, so the iterator holds no snapshot
    /// between its steps. The batches grow from one entry, as most scans want only the first.
    pub(crate) fn range(
        &self,
        bounds: (Bound<&[u8]>, Bound<&[u8]>),
        is_backwards: bool,
    ) -> impl Iterator<Item = Result<Entry>> + use<'_> {
        let mut unread = Some((bounds.0.map(Box::<[u8]>::from), bounds.1.map(Box::<[u8]>::from)));
        let mut length = 1;
        let batches = std::iter::from_fn(move || {
            let (low, high) = unread.take()?;
            let bounds = (low.as_ref().map(|key| &key[..]), high.as_ref().map(|key| &key[..]));
            let (batch, is_last) = self.read_batch(bounds, is_backwards, length);
            if let (Some(Ok((last, _))), false) = (batch.last(), is_last) {
                let after = Bound::Excluded(last.clone());
                unread = Some(if is_backwards { (low, after) } else { (after, high) });
            }
            length = BATCH_LENGTH.min(length * 4);
            Some(batch)
        });
        batches.flatten()
    }

    /// Up to `length` entries, and whether they reach the end of the range. An error ends a batch.
    fn read_batch(
        &self,
        bounds: (Bound<&[u8]>, Bound<&[u8]>),
        is_backwards: bool,
        length: usize,
    ) -> (Vec<Result<Entry>>, bool) {
        let shared = self.shared.read();
        let newest = match shared.snapshot.range(bounds) {
            Ok(entries) => directed(entries, is_backwards),
            Err(error) => return (vec![Err(error)], true),
        };
        let undone = (self.number < shared.newest)
            .then(|| directed(shared.undo_log.keys.range::<[u8], _>(bounds), is_backwards))
            .into_iter()
            .flatten()
            .filter_map(|(key, history)| Some((key.clone(), value_in(self.number, history)?)));
        let mut batch = Vec::new();
        let mut size = 0;
        for entry in overlay(newest, undone, is_backwards) {
            let has_failed = entry.is_err();
            size += entry.iter().flat_map(|(_, value)| value).map(Bytes::len).sum::<usize>();
            batch.push(entry);
            if has_failed || batch.len() == length || size > BATCH_SIZE {
                return (batch, has_failed);
            }
        }
        (batch, true)
    }
}

impl Drop for Generation {
    fn drop(&mut self) {
        let mut shared = self.shared.write();
        shared.live.remove(&self.number);
        let is_log_needed = shared.live.first().is_some_and(|&oldest| oldest < shared.newest);
        if !is_log_needed {
            let log = mem::take(&mut shared.undo_log);
            // Readers need not wait while the log is freed.
            drop(shared);
            drop(log);
        }
    }
}

impl UndoLog {
    /// Logs the values that generation `by` replaced, if a live generation can still see them.
    fn record(&mut self, replaced: Vec<Entry>, by: u64, live: &BTreeSet<u64>) {
        // Pruning walks the whole log, so it waits until the log has doubled.
        if self.len > 2 * self.pruned_len {
            self.prune(live);
        }
        let Some(&last_read) = live.last() else { return };
        for (key, value) in replaced {
            let history = self.keys.entry(key).or_insert_with(|| Vec::with_capacity(1));
            if history.last().is_none_or(|earlier| earlier.by <= last_read) {
                history.push(Replaced { by, value });
                self.len += 1;
            }
        }
    }

    fn prune(&mut self, live: &BTreeSet<u64>) {
        self.keys.retain(|_, history| {
            let mut since = 0;
            history.retain(|replaced| {
                let held_in = mem::replace(&mut since, replaced.by)..replaced.by;
                live.range(held_in).next().is_some()
            });
            !history.is_empty()
        });
        self.len = self.keys.values().map(Vec::len).sum();
        self.pruned_len = self.len;
    }
}
