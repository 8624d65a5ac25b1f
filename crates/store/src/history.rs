//! Versioned keys: a set of keys whose values can be read as of any earlier version.

use std::collections::BTreeMap;

use bytes::Bytes;
use itertools::Itertools;

use crate::{Result, StoreError, View};

/// Prefix of the latest values, by key.
const LATEST: u8 = b'l';
/// Prefix of the earlier values, by key and the version that replaced the value.
const EARLIER: u8 = b'e';
/// Prefix of the lists of keys that each version changed, by version.
const CHANGED: u8 = b'c';
/// The number of the last version.
const VERSION: u8 = b'v';

/// A set of versioned keys. Version 0 has no keys, and each [`Self::record`] makes the next
/// version.
///
/// A history owns all of the store's keys that start with its byte.
#[derive(Clone, Copy, Debug)]
pub struct History(pub u8);

fn damaged() -> StoreError {
    StoreError::Damaged("its history is incomplete".to_owned())
}

/// Encodes an earlier value. The first byte distinguishes an empty value from a missing key.
fn pack(value: Option<Bytes>) -> Vec<u8> {
    value.map_or_else(Vec::new, |value| [&[1], &value[..]].concat())
}

fn unpack(packed: Bytes) -> Option<Bytes> {
    (!packed.is_empty()).then(|| packed.slice(1..))
}

impl History {
    fn key(self, kind: u8, key: &[u8]) -> Vec<u8> {
        [&[self.0, kind], key].concat()
    }

    fn versioned_key(self, kind: u8, key: &[u8], version: u64) -> Vec<u8> {
        [&[self.0, kind], key, &version.to_be_bytes()].concat()
    }

    /// The number of the last version.
    pub fn version(self, view: &View) -> Result<u64> {
        let Some(stored) = view.get(&[self.0, VERSION])? else { return Ok(0) };
        stored[..].try_into().map(u64::from_be_bytes).map_err(|_| damaged())
    }

    /// The value of a key: now, or at a version.
    pub fn get(self, view: &View, key: &[u8], version: Option<u64>) -> Result<Option<Bytes>> {
        if let Some(version) = version
            && let Some((_, replaced)) = self.next_change(view, key, version)?
        {
            return Ok(replaced);
        }
        // Most keys are short, and need no allocation.
        match [0; 96].get_mut(..2 + key.len()) {
            Some(whole) => {
                whole[..2].copy_from_slice(&[self.0, LATEST]);
                whole[2..].copy_from_slice(key);
                view.get(whole)
            }
            None => view.get(&self.key(LATEST, key)),
        }
    }

    /// The first version after `version` that changed a key, and the value that it replaced.
    pub fn next_change(
        self,
        view: &View,
        key: &[u8],
        version: u64,
    ) -> Result<Option<(u64, Option<Bytes>)>> {
        let first = self.versioned_key(EARLIER, key, version.saturating_add(1));
        // Versions stay below 2^48, so the prefix includes two zero bytes of the version, and few
        // longer keys share it.
        for entry in view.scan_from(&first[..first.len() - 6], &first) {
            let (found, packed) = entry?;
            if found.len() == first.len() {
                let changed_at = found.last_chunk().ok_or_else(damaged)?;
                return Ok(Some((u64::from_be_bytes(*changed_at), unpack(packed))));
            }
        }
        Ok(None)
    }

    /// The keys that now start with `prefix`, in order, with their values.
    pub fn scan<'a>(
        self,
        view: &'a View,
        prefix: &[u8],
    ) -> impl Iterator<Item = Result<(Vec<u8>, Bytes)>> + use<'a> {
        view.scan(&self.key(LATEST, prefix)).map_ok(|(key, value)| (key[2..].to_vec(), value))
    }

    /// [`View::neighbour`], among the keys as they are now.
    pub fn neighbour(
        self,
        view: &View,
        prefix: &[u8],
        last: Option<&[u8]>,
        is_backwards: bool,
    ) -> Result<Option<(Vec<u8>, Bytes)>> {
        let last = last.map(|key| self.key(LATEST, key));
        let found = view.neighbour(&self.key(LATEST, prefix), last.as_deref(), is_backwards)?;
        Ok(found.map(|(key, value)| (key[2..].to_vec(), value)))
    }

    /// [`Self::scan`] as of a version. It reads all the history under the prefix.
    pub fn scan_at(
        self,
        view: &View,
        prefix: &[u8],
        version: u64,
    ) -> Result<BTreeMap<Vec<u8>, Bytes>> {
        let mut values = BTreeMap::new();
        for entry in view.scan(&self.key(EARLIER, prefix)) {
            let (key, packed) = entry?;
            let (key, changed_at) = key[2..].split_last_chunk().ok_or_else(damaged)?;
            if key.starts_with(prefix) && u64::from_be_bytes(*changed_at) > version {
                values.entry(key.to_vec()).or_insert_with(|| unpack(packed));
            }
        }
        for entry in self.scan(view, prefix) {
            let (key, value) = entry?;
            values.entry(key).or_insert(Some(value));
        }
        Ok(values.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
    }

    /// Makes the next version, in which these keys have these values, and gives its number.
    /// `None` removes a key. A key may be no longer than 65,535 bytes.
    pub fn record(
        self,
        view: &mut View,
        changes: &BTreeMap<Vec<u8>, Option<Bytes>>,
    ) -> Result<u64> {
        self.record_with_indexes(view, changes, |_| false)
    }

    /// [`Self::record`], where `is_index` picks keys that are read only at the latest version.
    /// Their creation is not recorded by key, which halves the pages that it writes. An earlier
    /// version may therefore show them. [`Self::rewind_with_indexes`] removes them.
    pub fn record_with_indexes(
        self,
        view: &mut View,
        changes: &BTreeMap<Vec<u8>, Option<Bytes>>,
        is_index: impl Fn(&[u8]) -> bool,
    ) -> Result<u64> {
        let version = self.version(view)? + 1;
        let mut changed = Vec::new();
        for (key, value) in changes {
            let latest = self.key(LATEST, key);
            let before = view.get(&latest)?;
            if before != *value {
                let len = u16::try_from(key.len()).expect("the key is within the stated limit");
                changed.extend(len.to_be_bytes().iter().chain(key));
                if before.is_some() || !is_index(key) {
                    view.set(self.versioned_key(EARLIER, key, version), pack(before));
                }
                view.put(latest, value.clone());
            }
        }
        view.set(self.versioned_key(CHANGED, &[], version), changed);
        view.set([self.0, VERSION], version.to_be_bytes().to_vec());
        Ok(version)
    }

    /// The keys that a version changed, in order.
    pub fn changed(self, view: &View, version: u64) -> Result<Vec<Bytes>> {
        let list = view.get(&self.versioned_key(CHANGED, &[], version))?.ok_or_else(damaged)?;
        let mut rest = &list[..];
        let mut keys = Vec::new();
        while let Some((len, after)) = rest.split_first_chunk() {
            let key;
            (key, rest) =
                after.split_at_checked(u16::from_be_bytes(*len).into()).ok_or_else(damaged)?;
            keys.push(list.slice_ref(key));
        }
        Ok(keys)
    }

    /// Discards every version after this one. Returns the keys that those versions changed, with
    /// their restored values.
    pub fn rewind(self, view: &mut View, version: u64) -> Result<BTreeMap<Vec<u8>, Option<Bytes>>> {
        self.rewind_with_indexes(view, version, |_| false)
    }

    /// [`Self::rewind`], for versions that [`Self::record_with_indexes`] has made.
    pub fn rewind_with_indexes(
        self,
        view: &mut View,
        version: u64,
        is_index: impl Fn(&[u8]) -> bool,
    ) -> Result<BTreeMap<Vec<u8>, Option<Bytes>>> {
        let last = self.version(view)?;
        let mut restored = BTreeMap::new();
        for undone in (version..last).map(|before| before + 1) {
            for key in self.changed(view, undone)? {
                let earlier = self.versioned_key(EARLIER, &key, undone);
                if !restored.contains_key(&key[..]) {
                    let packed = view.get(&earlier)?.or_else(|| is_index(&key).then(Bytes::new));
                    restored.insert(key.to_vec(), unpack(packed.ok_or_else(damaged)?));
                }
                view.remove(earlier);
            }
            view.remove(self.versioned_key(CHANGED, &[], undone));
        }
        for (key, value) in &restored {
            view.put(self.key(LATEST, key), value.clone());
        }
        view.set([self.0, VERSION], version.min(last).to_be_bytes().to_vec());
        Ok(restored)
    }
}
