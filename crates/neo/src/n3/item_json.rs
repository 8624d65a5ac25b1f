//! Items to and from JSON, for `StdLib`.

use num_bigint::BigInt;
use pila_neovm::{Fault, Heap, Item, View};
use serde_json::Value as Json;

use super::{
    json::{self, MAX_SAFE_INTEGER, write_safe_integer, write_string},
    serialization::{MAX_ITEM_SIZE, MAX_ITEMS},
};
use crate::Value;

const MAX_WRITTEN_DEPTH: usize = 1_000;
const MAX_READ_DEPTH: usize = 10;

const UNWRITABLE: Fault = Fault::Invalid("the item has no form in JSON");

pub(super) fn to_json(heap: &Heap, item: Item) -> Result<String, Fault> {
    let mut out = String::new();
    write_item(heap, item, 0, &mut out)?;
    Ok(out)
}

/// The limits on depth and size also end a cycle.
fn write_item(heap: &Heap, item: Item, depth: usize, out: &mut String) -> Result<(), Fault> {
    let text = |bytes| std::str::from_utf8(bytes).map_err(|_| Fault::Expected("UTF-8"));
    match item {
        Item::Integer(number) if number.unsigned_abs() <= MAX_SAFE_INTEGER => {
            write_safe_integer(number, out)
        }
        _ => match heap.view(item) {
            View::Null => out.push_str("null"),
            View::Boolean(truth) => out.push_str(if truth { "true" } else { "false" }),
            View::Bytes(bytes) | View::Buffer(bytes) => write_string(text(bytes)?, out),
            View::Array(items) | View::Struct(items) if depth < MAX_WRITTEN_DEPTH => {
                out.push('[');
                for (index, &item) in items.iter().enumerate() {
                    out.extend((index > 0).then_some(','));
                    write_item(heap, item, depth + 1, out)?;
                }
                out.push(']');
            }
            View::Map(entries) if depth < MAX_WRITTEN_DEPTH => {
                out.push('{');
                for (index, (key, value)) in entries.into_iter().enumerate() {
                    let View::Bytes(key) = heap.view(key) else { return Err(UNWRITABLE) };
                    out.extend((index > 0).then_some(','));
                    write_string(text(key)?, out);
                    out.push(':');
                    write_item(heap, value, depth + 1, out)?;
                }
                out.push('}');
            }
            _ => return Err(UNWRITABLE),
        },
    }
    if out.len() > MAX_ITEM_SIZE { Err(Fault::TooLarge("the JSON")) } else { Ok(()) }
}

pub(super) fn from_json(bytes: &[u8]) -> Result<Value, Fault> {
    let json = json::parse(bytes, MAX_READ_DEPTH)
        .map_err(|error| Fault::Host(format!("invalid JSON: {error}").into()))?;
    read_value(json, &mut { MAX_ITEMS })
}

fn read_value(json: Json, items_left: &mut usize) -> Result<Value, Fault> {
    *items_left = items_left.checked_sub(1).ok_or(Fault::Invalid("the JSON has too many items"))?;
    let mut read = |json| read_value(json, items_left);
    Ok(match json {
        Json::Null => Value::Null,
        Json::Bool(truth) => truth.into(),
        Json::String(text) => text.into(),
        // A number is read as the shortest decimal that round-trips its double, not as the double's
        // exact value.
        Json::Number(number) => {
            let whole = number.as_f64().and_then(|it| it.to_string().parse::<BigInt>().ok());
            whole.ok_or(Fault::Invalid("a number in the JSON is not whole"))?.into()
        }
        Json::Array(items) => Value::Array(items.into_iter().map(read).collect::<Result<_, _>>()?),
        Json::Object(fields) => {
            let entries =
                fields.into_iter().map(|(key, value)| Ok((read(key.into())?, read(value)?)));
            Value::Map(entries.collect::<Result<_, Fault>>()?)
        }
    })
}
