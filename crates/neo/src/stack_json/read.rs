//! Reading the stack items in a node's reply.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{Value, display::Omission};

/// Deeper items are replaced by a placeholder, which bounds the recursion. No report shows them.
const MAX_DEPTH: usize = 64;

/// More than the digits and sign of any integer of 32 bytes.
const MAX_INTEGER_DIGITS: usize = 80;

/// One level of an item. What it holds stays text until it is read, because items may nest deeper than
/// serde_json parses.
#[derive(Deserialize)]
struct Level<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    id: Option<String>,
}

#[derive(Deserialize)]
struct MapEntry<'a> {
    #[serde(borrow)]
    key: &'a RawValue,
    value: &'a RawValue,
}

fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Option<T> {
    serde_json::from_str(json.get()).ok()
}

/// The id that an interop item has in its session, if it is an iterator.
pub(crate) fn iterator_id(item: &RawValue) -> Option<String> {
    parse::<Level<'_>>(item)?.id
}

impl Value {
    /// Reads an item in the JSON of N3's RPC; `None` if it is malformed.
    ///
    /// An interop item gets the number 0. A pointer means nothing outside its run, and becomes its
    /// position. What the node could not print becomes an [`Omission`]'s placeholder.
    pub fn from_json(json: &RawValue) -> Option<Self> {
        read(json, 0)
    }
}

fn read(json: &RawValue, depth: usize) -> Option<Value> {
    // In place of an item that it cannot print, a node writes the reason as a string.
    if let Some(reason) = parse::<String>(json) {
        let omission = if reason.contains("recursive") { Omission::Cycle } else { Omission::Size };
        return Some(omission.placeholder());
    }
    if depth > MAX_DEPTH {
        return Some(Omission::Depth.placeholder());
    }
    let Level { kind, value, .. } = parse(json)?;
    let inner = |json| read(json, depth + 1);
    let text = || parse::<String>(value?);
    let bytes = || BASE64_STANDARD.decode(text()?).ok();
    let items = || parse::<Vec<&RawValue>>(value?)?.into_iter().map(inner).collect::<Option<_>>();
    Some(match kind.as_str() {
        "Any" => Value::Null,
        "Boolean" => parse::<bool>(value?)?.into(),
        "Integer" => {
            Value::Integer(text().filter(|it| it.len() <= MAX_INTEGER_DIGITS)?.parse().ok()?)
        }
        "Pointer" => parse::<u64>(value?)?.into(),
        "ByteString" => Value::Bytes(bytes()?),
        "Buffer" => Value::Buffer(bytes()?),
        "Array" => Value::Array(items()?),
        "Struct" => Value::Struct(items()?),
        "Map" => {
            // A placeholder is no valid key, so a key is read at any depth. It cannot be a compound.
            let entry = |it: MapEntry<'_>| {
                let is_compound = parse::<Level<'_>>(it.key)?.value?.get().starts_with('[');
                let key = if is_compound { None } else { read(it.key, 0) };
                key.zip(read(it.value, depth + 1))
            };
            let entries = parse::<Vec<MapEntry<'_>>>(value?)?.into_iter();
            Value::Map(entries.map(entry).collect::<Option<_>>()?)
        }
        "InteropInterface" => Value::Interop(0),
        _ => return None,
    })
}
