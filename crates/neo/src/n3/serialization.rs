//! N3's binary form of an item, as `StdLib.serialize` gives it and native contracts store it.

use num_bigint::BigInt;
use pila_neo_format::{
    ItemType,
    binary::{Reader, write_bytes, write_length},
};
use pila_neovm::{Fault, Heap, Item};

use crate::{
    Value,
    value::{Export, integer_bytes},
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
    let mut out = Vec::new();
    let mut pending = vec![value];
    let mut count = 0;
    while let Some(value) = pending.pop() {
        out.push(type_of(value) as u8);
        match value {
            Value::Null => {}
            Value::Boolean(truth) => out.push((*truth).into()),
            Value::Integer(number) => write_bytes(&mut out, &integer_bytes(number)),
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

/// Bytes after the item are ignored.
pub(super) fn deserialize(bytes: &[u8]) -> Result<Value, Fault> {
    read(&mut Reader(bytes), &mut { MAX_ITEMS })
        .ok_or(Fault::Invalid("the bytes are not a serialized item"))
}

/// The limit on items bounds the depth too.
fn read(reader: &mut Reader<'_>, items_left: &mut usize) -> Option<Value> {
    *items_left = items_left.checked_sub(1)?;
    let mut list = |reader: &mut Reader<'_>, per_entry: usize| {
        let mut items = Vec::new();
        for _ in 0..reader.length(MAX_ITEMS, "").ok()? * per_entry {
            items.push(read(reader, items_left)?);
        }
        Some(items)
    };
    Some(match ItemType::from_byte(reader.array::<1>("").ok()?[0])? {
        ItemType::Any => Value::Null,
        ItemType::Boolean => {
            Value::Boolean(reader.array("").ok().filter(|&[byte]| byte <= 1)? == [1])
        }
        ItemType::Integer => {
            Value::Integer(BigInt::from_signed_bytes_le(reader.bytes(32, "").ok()?))
        }
        ItemType::ByteString => Value::Bytes(reader.bytes(MAX_ITEM_SIZE, "").ok()?.to_vec()),
        ItemType::Buffer => Value::Buffer(reader.bytes(MAX_ITEM_SIZE, "").ok()?.to_vec()),
        ItemType::Array => Value::Array(list(reader, 1)?),
        ItemType::Struct => Value::Struct(list(reader, 1)?),
        ItemType::Map => Value::map(list(reader, 2)?),
        ItemType::Pointer | ItemType::InteropInterface => return None,
    })
}
