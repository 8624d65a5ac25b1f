//! Iterators over storage.

use std::collections::VecDeque;

use pila_neovm::{Fault, Item};

use super::{
    Done, InteropContext, Object,
    arguments::{PLAIN_READS, push_repeatable},
};
use crate::{
    Error, Value,
    n3::serialization::deserialize,
    storage::{Cursor, Entry, Storage, entry_size},
};

/// The bytes of a contract's id, before each of its keys.
const ID_SIZE: usize = 4;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub(crate) struct FindOptions: u8 {
        const KEYS_ONLY = 1;
        const REMOVE_PREFIX = 2;
        const VALUES_ONLY = 4;
        const DESERIALIZE = 8;
        const PICK_FIELD_0 = 16;
        const PICK_FIELD_1 = 32;
        const BACKWARDS = 128;
    }
}

impl FindOptions {
    pub(super) fn checked(bits: u8) -> Option<Self> {
        let picks = Self::PICK_FIELD_0 | Self::PICK_FIELD_1;
        Self::from_bits(bits).filter(|options| {
            let excludes = |flag, others| options.contains(flag) && options.intersects(others);
            !(excludes(Self::KEYS_ONLY, Self::VALUES_ONLY | Self::DESERIALIZE)
                || excludes(Self::VALUES_ONLY, Self::REMOVE_PREFIX)
                || options.contains(picks)
                || (options.intersects(picks) && !options.contains(Self::DESERIALIZE)))
        })
    }
}

/// An iterator over the storage entries with a prefix. It sees them as they were at its first step.
#[derive(Clone)]
pub struct StorageIterator {
    prefix: Vec<u8>,
    options: FindOptions,
    entries: Entries,
    current: Option<Entry>,
    /// How often a script has asked for the current value.
    reads: u32,
}

#[derive(Clone)]
enum Entries {
    Unstarted,
    Stored(Box<Cursor>),
    /// Entries that were listed in advance, with their initial size in bytes.
    Listed(VecDeque<Entry>, usize),
}

impl StorageIterator {
    pub(crate) fn new(prefix: Vec<u8>, options: FindOptions) -> Self {
        Self { prefix, options, entries: Entries::Unstarted, current: None, reads: 0 }
    }

    /// An iterator over a given subset of the entries with a prefix.
    pub(crate) fn over(
        entries: impl Iterator<Item = Entry>,
        prefix: Vec<u8>,
        options: FindOptions,
    ) -> Self {
        let entries: VecDeque<_> = entries.collect();
        let size = entries.iter().map(entry_size).sum();
        Self { entries: Entries::Listed(entries, size), ..Self::new(prefix, options) }
    }

    /// The iterator's approximate size in bytes.
    pub fn size(&self) -> usize {
        let entries = match &self.entries {
            Entries::Unstarted => 0,
            Entries::Stored(cursor) => cursor.size,
            Entries::Listed(_, size) => *size,
        };
        size_of::<Self>()
            + self.prefix.len()
            + entries
            + self.current.as_ref().map_or(0, entry_size)
    }

    pub(super) fn start(&mut self, storage: &Storage) {
        if let Entries::Unstarted = self.entries {
            self.entries = Entries::Stored(
                storage.cursor(&self.prefix, self.options.contains(FindOptions::BACKWARDS)).into(),
            );
        }
    }

    /// The next value, for an RPC session that continues the iterator after its run has ended.
    pub fn next_value(&mut self) -> Result<Option<Value>, Error> {
        self.current = match &mut self.entries {
            Entries::Unstarted => None,
            Entries::Stored(cursor) => cursor.next_entry()?,
            Entries::Listed(entries, _) => entries.pop_front(),
        };
        let value = self.value();
        self.current.take().map(|_| value.map_err(Error::Iterator)).transpose()
    }

    fn value(&self) -> Done<Value> {
        let (key, value) =
            self.current.as_ref().ok_or(Fault::Invalid("the iterator is at no item"))?;
        let has = |option| self.options.contains(option);
        let key = Value::from(
            &key[if has(FindOptions::REMOVE_PREFIX) { self.prefix.len() } else { ID_SIZE }..],
        );
        if has(FindOptions::KEYS_ONLY) {
            return Ok(key);
        }
        let mut value =
            if has(FindOptions::DESERIALIZE) { deserialize(value)? } else { value.clone().into() };
        if let Some(field) =
            [FindOptions::PICK_FIELD_0, FindOptions::PICK_FIELD_1].into_iter().position(has)
        {
            value = value
                .items()
                .and_then(|items| items.get(field))
                .ok_or(Fault::Expected("a value with that field"))?
                .clone();
        }
        Ok(if has(FindOptions::VALUES_ONLY) { value } else { Value::Struct(vec![key, value]) })
    }
}

/// The iterator that an item names, and its number.
fn iterator(objects: &mut [Object], item: Item) -> Done<(&mut StorageIterator, u64)> {
    match item {
        Item::Interop(number)
            if let Some(Object::Iterator(iterator)) = objects.get_mut(number as usize) =>
        {
            Ok((iterator, number))
        }
        _ => Err(Fault::Expected("an iterator")),
    }
}

pub(super) fn next(ic: &mut InteropContext<'_>) -> Done {
    let (iterator, number) = iterator(&mut ic.engine.objects, ic.vm.pop()?)?;
    let storage = &ic.engine.storage;
    if std::mem::take(&mut iterator.reads) > PLAIN_READS {
        ic.vm.forget_copied(number);
    }
    let before = iterator.size();
    iterator.start(storage);
    iterator.current = match &mut iterator.entries {
        Entries::Unstarted => None,
        Entries::Stored(cursor) => storage.advance(cursor),
        Entries::Listed(entries, _) => entries.pop_front(),
    };
    ic.engine.footprint.resize(before, iterator.size())?;
    let has_item = iterator.current.is_some();
    ic.push(has_item)
}

pub(super) fn value(ic: &mut InteropContext<'_>) -> Done {
    let (iterator, number) = iterator(&mut ic.engine.objects, ic.vm.pop()?)?;
    iterator.reads = iterator.reads.saturating_add(1);
    push_repeatable(ic.vm, number, iterator.reads, || iterator.value())
}
