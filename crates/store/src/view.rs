//! A snapshot of the store, with uncommitted writes on top.

use std::{cmp::Ordering, collections::BTreeMap, ops::Bound, sync::Arc};

use bytes::Bytes;
use itertools::{Either, EitherOrBoth, Itertools};

use crate::{Result, generations::Generation};

/// Writes that are not in the file. `None` removes a key.
pub(crate) type Layer = BTreeMap<Box<[u8]>, Option<Bytes>>;

pub(crate) type Entry = (Box<[u8]>, Option<Bytes>);

/// A snapshot of the store, plus writes that only this view sees until it is committed.
///
/// A clone is cheap, and has its own writes from then on. Reads fail once the store is dropped.
/// Keeping a view costs no disk space, but the values that later commits replace stay in memory
/// meanwhile.
#[derive(Clone, Default)]
pub struct View {
    pub(crate) written: Arc<Layer>,
    /// Commits that have not reached the file, oldest first.
    pub(crate) committed: Vec<Arc<Layer>>,
    pub(crate) file: Option<Arc<Generation>>,
}

impl View {
    /// The value of a key.
    pub fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        let mut newest_first = [&self.written].into_iter().chain(self.committed.iter().rev());
        match (newest_first.find_map(|layer| layer.get(key)), &self.file) {
            (Some(value), _) => Ok(value.clone()),
            (None, Some(file)) => file.get(key),
            (None, None) => Ok(None),
        }
    }

    /// Gives a key a value.
    pub fn set(&mut self, key: impl Into<Box<[u8]>>, value: impl Into<Bytes>) {
        self.put(key, Some(value.into()));
    }

    /// Removes a key, if it is there.
    pub fn remove(&mut self, key: impl Into<Box<[u8]>>) {
        self.put(key, None);
    }

    /// Sets or removes a key.
    pub fn put(&mut self, key: impl Into<Box<[u8]>>, value: Option<Bytes>) {
        Arc::make_mut(&mut self.written).insert(key.into(), value);
    }

    /// The keys that start with `prefix`, in order, with their values.
    pub fn scan(
        &self,
        prefix: &[u8],
    ) -> impl Iterator<Item = Result<(Box<[u8]>, Bytes)>> + use<'_> {
        self.scan_from(prefix, prefix)
    }

    /// Like [`Self::scan`], but starts at `first`, which must itself start with `prefix`.
    pub fn scan_from(
        &self,
        prefix: &[u8],
        first: &[u8],
    ) -> impl Iterator<Item = Result<(Box<[u8]>, Bytes)>> + use<'_> {
        assert!(first.starts_with(prefix), "the first key lacks the prefix");
        let end = after_prefix(prefix);
        let bounds =
            (Bound::Included(first), end.as_deref().map_or(Bound::Unbounded, Bound::Excluded));
        self.range(bounds, false)
    }

    /// Among the keys that start with `prefix`, the next one after `last`, forwards or backwards.
    /// Without `last`, the first key in that direction.
    pub fn neighbour(
        &self,
        prefix: &[u8],
        last: Option<&[u8]>,
        is_backwards: bool,
    ) -> Result<Option<(Box<[u8]>, Bytes)>> {
        assert!(last.is_none_or(|last| last.starts_with(prefix)), "the last key lacks the prefix");
        let end = after_prefix(prefix);
        let low = Bound::Included(prefix);
        let high = end.as_deref().map_or(Bound::Unbounded, Bound::Excluded);
        let bounds = match last {
            Some(last) if is_backwards => (low, Bound::Excluded(last)),
            Some(last) => (Bound::Excluded(last), high),
            None => (low, high),
        };
        self.range(bounds, is_backwards).next().transpose()
    }

    fn range(
        &self,
        bounds: (Bound<&[u8]>, Bound<&[u8]>),
        is_backwards: bool,
    ) -> impl Iterator<Item = Result<(Box<[u8]>, Bytes)>> + use<'_> {
        let stored = self.file.as_ref().map(|file| file.range(bounds, is_backwards));
        let mut entries: Box<dyn Iterator<Item = Result<Entry>>> =
            Box::new(stored.into_iter().flatten());
        for layer in self.committed.iter().chain([&self.written]) {
            let newer = directed(layer.range::<[u8], _>(bounds), is_backwards);
            let newer = newer.map(|(key, value)| (key.clone(), value.clone()));
            entries = Box::new(overlay(entries, newer, is_backwards));
        }
        entries.filter_map_ok(|(key, value)| Some((key, value?)))
    }
}

/// Merges two runs of entries that are sorted in one direction. `above` wins where both have a key.
pub(crate) fn overlay(
    below: impl Iterator<Item = Result<Entry>>,
    above: impl Iterator<Item = Entry>,
    is_backwards: bool,
) -> impl Iterator<Item = Result<Entry>> {
    let merged = below.merge_join_by(above, move |below, (key, _)| match below {
        Ok((below, _)) if is_backwards => key.cmp(below),
        Ok((below, _)) => below.cmp(key),
        Err(_) => Ordering::Less,
    });
    merged.map(|pair| match pair {
        EitherOrBoth::Left(below) => below,
        EitherOrBoth::Right(above) | EitherOrBoth::Both(_, above) => Ok(above),
    })
}

pub(crate) fn directed<I: DoubleEndedIterator>(
    items: I,
    is_backwards: bool,
) -> impl Iterator<Item = I::Item> {
    if is_backwards { Either::Left(items.rev()) } else { Either::Right(items) }
}

/// The smallest key that sorts after all keys that start with `prefix`.
fn after_prefix(prefix: &[u8]) -> Option<Vec<u8>> {
    let last = prefix.iter().rposition(|&byte| byte != u8::MAX)?;
    Some([&prefix[..last], &[prefix[last] + 1]].concat())
}
