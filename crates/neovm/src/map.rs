//! An ordered map. Each machine supplies its own rule for when two keys are equal.

use std::{mem, sync::Arc};

use hashbrown::HashTable;

use crate::{Item, heap::Spares};

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    key: Item,
    value: Item,
    hash: u64,
}

/// The index of a key's entry, or else the hash to insert the key under.
pub(crate) type Found = Result<usize, u64>;

#[derive(Clone, Default)]
pub(crate) struct Map {
    entries: Vec<Option<Entry>>,
    index: HashTable<u32>,
    /// Replaces `index` in a template and its copies, until a key is added. It may refer to removed
    /// entries.
    shared_index: Option<Arc<HashTable<u32>>>,
    /// The indices of removed entries, most recent last.
    holes: Vec<u32>,
}

impl Map {
    /// Makes [`Self::copy`] cheap, as cloning an index takes longer than copying the entries.
    pub(crate) fn share_index(&mut self) {
        self.shared_index.get_or_insert_with(|| Arc::new(mem::take(&mut self.index)));
    }

    /// A clone, in a spare allocation if there is one.
    pub(crate) fn copy(&self, spares: &mut Spares<Option<Entry>>) -> Self {
        let mut entries = Vec::new();
        spares.reserve(&mut entries, self.entries.len());
        entries.extend_from_slice(&self.entries);
        Self {
            entries,
            index: self.index.clone(),
            shared_index: self.shared_index.clone(),
            holes: self.holes.clone(),
        }
    }

    pub(crate) fn recycle(mut self, spares: &mut Spares<Option<Entry>>) {
        spares.recycle(&mut self.entries);
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len() - self.holes.len()
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = (Item, Item)> + Clone {
        self.entries.iter().flatten().map(|entry| (entry.key, entry.value))
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut Item> {
        self.entries.iter_mut().flatten().map(|entry| &mut entry.value)
    }

    pub(crate) fn copy_keys(&self, keys: &mut Vec<Item>) {
        let mut holes = self.holes.clone();
        holes.sort_unstable();
        let mut start = 0;
        // The entries between two holes are copied without a check for each.
        for end in holes.into_iter().map(|hole| hole as usize).chain([self.entries.len()]) {
            let entries = self.entries[start..end].iter();
            keys.extend(entries.map(|entry| entry.as_ref().map_or(Item::Null, |it| it.key)));
            start = end + 1;
        }
    }

    /// Keeps [`Self::copy_keys`] quick. Legacy must not call this, since its holes determine the
    /// order of keys.
    pub(crate) fn close_holes_if_many(&mut self) {
        if self.holes.len() > 32 {
            self.rebuild();
        }
    }

    #[inline]
    pub(crate) fn find(&self, hash: u64, is_key: impl Fn(Item) -> bool) -> Found {
        let is_it = |&at: &u32| {
            self.entries[at as usize]
                .as_ref()
                .is_some_and(|entry| entry.hash == hash && is_key(entry.key))
        };
        let index = self.shared_index.as_deref().unwrap_or(&self.index);
        index.find(hash, is_it).map(|&at| at as usize).ok_or(hash)
    }

    #[inline]
    pub(crate) fn value(&self, at: usize) -> Item {
        self.entries[at].map_or(Item::Null, |entry| entry.value)
    }

    /// Sets a key's value and returns the old one. A new key goes last, unless `fills_holes` is
    /// set: then it takes the place of the most recently removed key, as in .NET's `Dictionary`.
    pub(crate) fn set(
        &mut self,
        found: Found,
        key: Item,
        value: Item,
        fills_holes: bool,
    ) -> Option<Item> {
        let hash = match found {
            Ok(at) => {
                return self.entries[at]
                    .as_mut()
                    .map(|entry| mem::replace(&mut entry.value, value));
            }
            Err(hash) => hash,
        };
        if self.shared_index.is_some() || (!fills_holes && self.holes.len() > self.len() + 8) {
            self.rebuild();
        }
        let at = self.holes.pop_if(|_| fills_holes).unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() as u32 - 1
        });
        self.entries[at as usize] = Some(Entry { key, value, hash });
        self.enter(at, hash);
        None
    }

    /// Removes an entry and returns its value.
    pub(crate) fn remove(&mut self, at: usize) -> Option<Item> {
        let entry = self.entries[at].take()?;
        if let Ok(found) = self.index.find_entry(entry.hash, |&other| other as usize == at) {
            found.remove();
        }
        self.holes.push(at as u32);
        Some(entry.value)
    }

    fn enter(&mut self, at: u32, hash: u64) {
        self.index
            .insert_unique(hash, at, |&at| self.entries[at as usize].map_or(0, |entry| entry.hash));
    }

    /// Closes the holes, and makes the index anew.
    fn rebuild(&mut self) {
        self.entries.retain(Option::is_some);
        self.holes.clear();
        self.index.clear();
        self.shared_index = None;
        for at in 0..self.entries.len() {
            self.enter(at as u32, self.entries[at].map_or(0, |entry| entry.hash));
        }
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        self.entries.capacity() * (size_of::<Entry>() + 8)
    }
}
