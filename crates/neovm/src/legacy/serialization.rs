//! Items as bytes, for `Runtime.Serialize` and `Runtime.Deserialize`.

use foldhash::HashSet;

use pila_neo_format::{
    FormatError,
    binary::{Reader, write_bytes, write_length},
};

use super::{MAX_COMPOUND_SIZE, MAX_ITEM_SIZE, values};
use crate::{Fault, Heap, ITEM_LIMIT, Item, fault::require, integer::Integer};

const BYTES: u8 = 0x00;
const BOOLEAN: u8 = 0x01;
const INTEGER: u8 = 0x02;
const ARRAY: u8 = 0x80;
const STRUCT: u8 = 0x81;
const MAP: u8 = 0x82;

/// Faults if the same compound occurs twice, whether or not that is a cycle.
pub(super) fn serialize(heap: &Heap, item: Item) -> Result<Vec<u8>, Fault> {
    let mut out = Vec::new();
    let mut pending = vec![item];
    let mut seen = HashSet::default();
    while let Some(item) = pending.pop() {
        require(!item.is_compound() || seen.insert(item), || {
            Fault::Invalid("a compound is in the item twice")
        })?;
        match item {
            Item::False | Item::True => out.extend([BOOLEAN, (item == Item::True).into()]),
            Item::Array(list) | Item::Struct(list) => {
                out.push(if let Item::Array(_) = item { ARRAY } else { STRUCT });
                write_length(&mut out, heap.list(list).len());
                pending.extend(heap.list(list).iter().rev());
            }
            Item::Map(map) => {
                out.push(MAP);
                write_length(&mut out, heap.map(map).len());
                pending.extend(heap.map(map).iter().rev().flat_map(|(key, value)| [value, key]));
            }
            _ => {
                out.push(if let Item::Bytes(_) = item { BYTES } else { INTEGER });
                write_bytes(&mut out, &values::span(heap, item)?);
            }
        }
        require(out.len() <= MAX_ITEM_SIZE, || Fault::TooLarge("the serialized item"))?;
    }
    Ok(out)
}

/// A compound whose items are still being read.
struct Open {
    kind: u8,
    wanted: usize,
    items: Vec<Item>,
}

/// Bytes after the item are ignored.
pub(super) fn deserialize(heap: &mut Heap, data: &[u8]) -> Result<Item, Fault> {
    const FIELD: &str = "the serialized item";
    let malformed = |error: FormatError| Fault::Host(error.to_string().into());
    let reader = &mut Reader(data);
    let mut open = Vec::<Open>::new();
    // Input with more items than this exceeds the item limit, even though maps' keys do not count.
    for _ in 0..=2 * ITEM_LIMIT {
        let [kind] = reader.array(FIELD).map_err(malformed)?;
        let mut finished = match kind {
            BYTES => Some(heap.new_bytes(lenient_bytes(reader, MAX_ITEM_SIZE).map_err(malformed)?)),
            BOOLEAN => Some((reader.array(FIELD).map_err(malformed)? != [0]).into()),
            INTEGER => Integer::from_le_bytes(lenient_bytes(reader, 32).map_err(malformed)?)
                .map(|value| heap.add_integer(value)),
            ARRAY | STRUCT | MAP => {
                let count = reader.length(MAX_COMPOUND_SIZE, FIELD).map_err(malformed)?;
                open.push(Open {
                    kind,
                    wanted: if kind == MAP { 2 * count } else { count },
                    items: Vec::new(),
                });
                None
            }
            _ => return Err(Fault::Invalid("the serialized item is of no known type")),
        };
        while let Some(parent) = open.last_mut() {
            parent.items.extend(finished.take());
            let Some(whole) = open.pop_if(|parent| parent.items.len() == parent.wanted) else {
                break;
            };
            finished = Some(close(heap, whole)?);
        }
        if let Some(item) = finished {
            return Ok(item);
        }
    }
    Err(Fault::TooManyItems)
}

/// If the data ends too soon, .NET's reader returns the bytes that are left instead of failing.
fn lenient_bytes<'a>(reader: &mut Reader<'a>, limit: usize) -> Result<&'a [u8], FormatError> {
    let length = reader.length(limit, "the serialized item")?;
    reader.take(length.min(reader.0.len()), "the serialized item")
}

fn close(heap: &mut Heap, Open { kind, items, .. }: Open) -> Result<Item, Fault> {
    if kind != MAP {
        let list = heap.add_list(items);
        return Ok(if kind == ARRAY { Item::Array(list) } else { Item::Struct(list) });
    }
    let map = heap.add_map();
    for &[key, value] in items.as_chunks().0 {
        let found = values::find(heap, map, key)?;
        require(found.is_err(), || Fault::Invalid("a serialized map has a key twice"))?;
        heap.map_mut(map).set(found, key, value, true);
        heap.note_growth();
    }
    Ok(Item::Map(map))
}
