//! Walking the keys with a prefix one at a time, so that a contract pays for each that is read.
//!
//! Up to three sorted sequences are merged: the run's changes, the store's keys, and on a fork the
//! forked chain's. Where several have a key, the first of those counts.

use std::{cmp::Ordering, collections::VecDeque};

use pila_store::Bytes;

use super::{Entry, Snapshot, entry_size};
use crate::Result;

/// A key with its new value, or with `None` if it was removed.
type Change = (Vec<u8>, Option<Bytes>);

#[derive(Clone)]
pub(crate) struct Cursor {
    snapshot: Snapshot,
    prefix: Vec<u8>,
    is_backwards: bool,
    /// The last key that was passed.
    last: Option<Vec<u8>>,
    changed: VecDeque<Change>,
    stored: ReadAhead,
    remote: ReadAhead,
    /// An approximate upper bound on the cursor's size in bytes.
    pub size: usize,
}

/// The next entries of a sequence, in the cursor's order.
#[derive(Clone, Default)]
struct ReadAhead {
    entries: VecDeque<Entry>,
    /// The sequence has no entries beyond these.
    is_complete: bool,
}

impl ReadAhead {
    fn needs_more(&self) -> bool {
        self.entries.is_empty() && !self.is_complete
    }

    fn next_key(&self) -> Option<&Vec<u8>> {
        self.entries.front().map(|(key, _)| key)
    }

    fn take(&mut self, key: &[u8]) -> Option<Bytes> {
        self.entries.pop_front_if(|(own, _)| own == key).map(|(_, value)| value)
    }
}

impl Cursor {
    /// `changed` is in ascending order.
    pub(super) fn new(
        snapshot: Snapshot,
        prefix: &[u8],
        is_backwards: bool,
        mut changed: Vec<Change>,
    ) -> Self {
        if is_backwards {
            changed.reverse();
        }
        let size_of_change = |(key, value): &Change| {
            size_of::<Entry>() + key.len() + value.as_ref().map_or(0, |value| value.len())
        };
        let size =
            size_of::<Self>() + prefix.len() + changed.iter().map(size_of_change).sum::<usize>();
        Self {
            remote: ReadAhead { entries: VecDeque::new(), is_complete: snapshot.fork.is_none() },
            snapshot,
            prefix: prefix.to_vec(),
            is_backwards,
            last: None,
            changed: changed.into(),
            stored: ReadAhead::default(),
            size,
        }
    }

    fn order(&self, left: &[u8], right: &[u8]) -> Ordering {
        if self.is_backwards { right.cmp(left) } else { left.cmp(right) }
    }

    fn is_ahead(&self, key: &[u8]) -> bool {
        self.last.as_ref().is_none_or(|last| self.order(last, key).is_lt())
    }

    /// Starts from the key after this one. The cursor must not have moved yet.
    pub(crate) fn skip_past(&mut self, key: Vec<u8>) {
        self.changed.retain(|(own, _)| if self.is_backwards { *own < key } else { *own > key });
        self.last = Some(key);
    }

    /// The entries of an ascending list that the cursor has yet to pass, in its order.
    fn read_ahead(&mut self, mut entries: Vec<Entry>, is_complete: bool) -> ReadAhead {
        entries.retain(|(key, _)| self.is_ahead(key));
        if self.is_backwards {
            entries.reverse();
        }
        self.size = self.size.max(entries.iter().map(entry_size).sum());
        ReadAhead { entries: entries.into(), is_complete }
    }

    /// The history can list an earlier version's keys only all at once.
    fn read_stored(&mut self) -> Result<()> {
        let Snapshot { view, history, version, .. } = &self.snapshot;
        if let Some(version) = *version {
            let entries = history.scan_at(view, &self.prefix, version)?;
            self.stored = self.read_ahead(entries.into_iter().collect(), true);
        } else {
            let next =
                history.neighbour(view, &self.prefix, self.last.as_deref(), self.is_backwards)?;
            self.stored.is_complete = next.is_none();
            self.stored.entries.extend(next);
        }
        Ok(())
    }

    /// The forked chain's node lists keys only forwards, so a backward walk reads all its pages.
    fn read_remote(&mut self) -> Result<()> {
        let Some(fork) = &self.snapshot.fork else { return Ok(()) };
        let (entries, is_complete) = if self.is_backwards {
            (fork.all_entries(&self.prefix)?, true)
        } else {
            let page = fork.page(&self.prefix, self.last.as_deref())?;
            (page.entries, !page.is_truncated)
        };
        self.remote = self.read_ahead(entries, is_complete);
        Ok(())
    }

    pub(crate) fn next_entry(&mut self) -> Result<Option<Entry>> {
        loop {
            if self.stored.needs_more() {
                self.read_stored()?;
            }
            if self.remote.needs_more() {
                self.read_remote()?;
            }
            let changed = self.changed.front().map(|(key, _)| key);
            let keys = [changed, self.stored.next_key(), self.remote.next_key()];
            let next = keys.into_iter().flatten().min_by(|left, right| self.order(left, right));
            let Some(key) = next.cloned() else { return Ok(None) };

            let changed = self.changed.pop_front_if(|(own, _)| *own == key);
            let value = match (changed, self.stored.take(&key), self.remote.take(&key)) {
                (Some((_, changed)), ..) => changed,
                (None, None, Some(remote)) if !self.snapshot.is_removed(&key)? => Some(remote),
                (None, stored, _) => stored,
            };
            self.last = Some(key.clone());
            if let Some(value) = value {
                return Ok(Some((key, value)));
            }
        }
    }
}
