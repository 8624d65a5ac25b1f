//! N3's binary form of an item, as `StdLib.serialize` gives it and native contracts store it.

use std::vec::Drain;

use itertools::Itertools;
use pila_neo_format::{
    ItemType,
    binary::{Reader, write_bytes, write_length},
};
use pila_neovm::{Fault, Heap, Item, n3::new_map};
use smallvec::{SmallVec, smallvec};

use crate::{
    Value,
    value::{Export, integer_from_bytes, with_integer_bytes},
};

pub(super) const MAX_ITEMS: usize = 2_048;
pub(super) const MAX_ITEM_SIZE: usize = 131_070;

/// Faults if the same compound occurs twice.
pub(super) fn serialize_item(
    heap: &Heap,
    item: Item,
    max_size: usize,
) -> Result<(Value, Vec<u8>), Fault> {
    let value = Export::new(heap, MAX_ITEMS, max_size, false).value(item)?;
    let bytes = serialize(&value, max_size)?;
    Ok((value, bytes))
}

pub(super) fn serialize(value: &Value, max_size: usize) -> Result<Vec<u8>, Fault> {
    let mut out = Vec::with_capacity(128);
    let mut pending: SmallVec<[&Value; 16]> = smallvec![value];
    let mut count = 0;
    while let Some(value) = pending.pop() {
        out.push(type_of(value) as u8);
        match value {
            Value::Null => {}
            Value::Boolean(truth) => out.push((*truth).into()),
            Value::Integer(number) => with_integer_bytes(number, |it| write_bytes(&mut out, it)),
            Value::Bytes(bytes) | Value::Buffer(bytes) => write_bytes(&mut out, bytes),
            Value::Array(items) | Value::Struct(items) => {
                write_length(&mut out, items.len());
                pending.extend(items.iter().rev());
            }
            Value::Map(entries) => {
                write_length(&mut out, entries.len());
                pending.extend(entries.iter().rev().flat_map(|(key, value)| [value, key]));
            }
            Value::Pointer(_) | Value::Interop(_) => {
                return Err(Fault::Invalid("a pointer or an interop object cannot be serialized"));
            }
        }
        count += 1;
        if out.len() > max_size || count > MAX_ITEMS {
            return Err(Fault::TooLarge("the serialized item"));
        }
    }
    Ok(out)
}

pub(super) fn type_of(value: &Value) -> ItemType {
    match value {
        Value::Null => ItemType::Any,
        Value::Boolean(_) => ItemType::Boolean,
        Value::Integer(_) => ItemType::Integer,
        Value::Bytes(_) => ItemType::ByteString,
        Value::Buffer(_) => ItemType::Buffer,
        Value::Array(_) => ItemType::Array,
        Value::Struct(_) => ItemType::Struct,
        Value::Map(_) => ItemType::Map,
        Value::Pointer(_) => ItemType::Pointer,
        Value::Interop(_) => ItemType::InteropInterface,
    }
}

const MALFORMED: Fault = Fault::Invalid("the bytes are not a serialized item");

/// Bytes after the item are ignored.
pub(super) fn deserialize(bytes: &[u8]) -> Result<Value, Fault> {
    read(bytes, &mut Values)
}

/// [`deserialize`] straight into a heap.
pub(super) fn deserialize_item(bytes: &[u8], heap: &mut Heap) -> Result<Item, Fault> {
    read(bytes, heap)
}

/// Makes the items that are read.
trait Builder {
    type Item;

    fn null(&mut self) -> Self::Item;

    fn boolean(&mut self, truth: bool) -> Self::Item;

    /// An integer of up to 32 bytes, a byte string or a buffer.
    fn of_bytes(&mut self, kind: ItemType, bytes: &[u8]) -> Self::Item;

    /// An array, a struct, or a map of keys and values in turn.
    fn compound(
        &mut self,
        kind: ItemType,
        items: Drain<'_, Self::Item>,
    ) -> Result<Self::Item, Fault>;
}

struct Values;

impl Builder for Values {
    type Item = Value;

    fn null(&mut self) -> Value {
        Value::Null
    }

    fn boolean(&mut self, truth: bool) -> Value {
        truth.into()
    }

    fn of_bytes(&mut self, kind: ItemType, bytes: &[u8]) -> Value {
        match kind {
            ItemType::Integer => Value::Integer(integer_from_bytes(bytes)),
            ItemType::Buffer => Value::Buffer(bytes.to_vec()),
            _ => Value::Bytes(bytes.to_vec()),
        }
    }

    fn compound(&mut self, kind: ItemType, items: Drain<'_, Value>) -> Result<Value, Fault> {
        Ok(match kind {
            ItemType::Array => Value::Array(items.collect()),
            ItemType::Struct => Value::Struct(items.collect()),
            _ => Value::map(items.collect()),
        })
    }
}

impl Builder for Heap {
    type Item = Item;

    fn null(&mut self) -> Item {
        Item::Null
    }

    fn boolean(&mut self, truth: bool) -> Item {
        truth.into()
    }

    #[inline(always)]
    fn of_bytes(&mut self, kind: ItemType, bytes: &[u8]) -> Item {
        match kind {
            ItemType::Integer => self.new_integer_of(bytes).unwrap_or_default(),
            ItemType::Buffer => self.new_buffer(bytes),
            _ => self.new_bytes(bytes),
        }
    }

    #[inline(always)]
    fn compound(&mut self, kind: ItemType, items: Drain<'_, Item>) -> Result<Item, Fault> {
        match kind {
            ItemType::Array => Ok(self.new_array_of(items.as_slice())),
            ItemType::Struct => Ok(self.new_struct_of(items.as_slice())),
            _ => new_map(self, &items.tuples().collect_vec()),
        }
    }
}

fn read<B: Builder>(bytes: &[u8], builder: &mut B) -> Result<B::Item, Fault> {
    let reader = &mut Reader(bytes);
    // The finished items of all open compounds.
    let mut items = Vec::with_capacity(32);
    // Each open compound's type, and the range that its items will have.
    let mut open: SmallVec<[(ItemType, usize, usize); 8]> = SmallVec::new();
    for _ in 0..MAX_ITEMS {
        let kind = reader.0.split_off_first().and_then(|&byte| ItemType::from_byte(byte));
        match kind.ok_or(MALFORMED)? {
            ItemType::Any => items.push(builder.null()),
            ItemType::Boolean => {
                let byte = reader.0.split_off_first().filter(|&&byte| byte <= 1);
                items.push(builder.boolean(*byte.ok_or(MALFORMED)? == 1));
            }
            kind @ (ItemType::Integer | ItemType::ByteString | ItemType::Buffer) => {
                let len = read_length(
                    reader,
                    if kind == ItemType::Integer { 32 } else { MAX_ITEM_SIZE },
                )?;
                items.push(builder.of_bytes(kind, reader.0.split_off(..len).ok_or(MALFORMED)?));
            }
            kind @ (ItemType::Array | ItemType::Struct | ItemType::Map) => {
                let len =
                    read_length(reader, MAX_ITEMS)? * if kind == ItemType::Map { 2 } else { 1 };
                open.push((kind, items.len(), items.len() + len));
            }
            ItemType::Pointer | ItemType::InteropInterface => break,
        }
        while let Some(&(kind, start, _)) = open.last().filter(|(.., end)| *end == items.len()) {
            let compound = builder.compound(kind, items.drain(start..))?;
            items.push(compound);
            open.pop();
        }
        if open.is_empty() {
            return items.pop().ok_or(MALFORMED);
        }
    }
    Err(MALFORMED)
}

/// [`Reader::length`], with its usual case of one byte inline.
#[inline(always)]
fn read_length(reader: &mut Reader<'_>, max: usize) -> Result<usize, Fault> {
    match *reader.0 {
        [len @ ..0xfd, ref rest @ ..] if usize::from(len) <= max => {
            reader.0 = rest;
            Ok(len.into())
        }
        _ => reader.length(max, "").map_err(|_| MALFORMED),
    }
}
