//! Items to and from JSON, for `StdLib`.

use num_bigint::BigInt;
use pila_neovm::{Fault, Heap, Item};
use serde_json::Value as Json;

use super::{
    json::{self, MAX_SAFE_INTEGER, number_text, write_string},
    serialization::{MAX_ITEM_SIZE, MAX_ITEMS},
};
use crate::{Value, value::Export};

const MAX_WRITTEN_DEPTH: usize = 1_000;
const MAX_READ_DEPTH: usize = 10;

const UNWRITABLE: Fault = Fault::Invalid("the item has no form in JSON");

pub(super) fn to_json(heap: &Heap, item: Item) -> Result<String, Fault> {
    let mut out = String::new();
    write_value(&Export::new(heap, MAX_ITEM_SIZE, MAX_ITEM_SIZE, true).value(item)?, 0, &mut out)?;
    Ok(out)
}

fn write_value(value: &Value, depth: usize, out: &mut String) -> Result<(), Fault> {
    let text = |bytes| std::str::from_utf8(bytes).map_err(|_| Fault::Expected("UTF-8"));
    match value {
        Value::Null => out.push_str("null"),
        Value::Boolean(truth) => out.push_str(&truth.to_string()),
        Value::Bytes(bytes) | Value::Buffer(bytes) => write_string(text(bytes)?, out),
        Value::Integer(number) => {
            let number = i64::try_from(number)
                .ok()
                .filter(|it| it.unsigned_abs() <= MAX_SAFE_INTEGER)
                .ok_or(UNWRITABLE)?;
            out.push_str(&number_text(number as f64));
        }
        Value::Array(items) | Value::Struct(items) if depth < MAX_WRITTEN_DEPTH => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                write_value(item, depth + 1, out)?;
            }
            out.push(']');
        }
        Value::Map(entries) if depth < MAX_WRITTEN_DEPTH => {
            out.push('{');
            for (index, (key, value)) in entries.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                write_string(text(key.bytes().ok_or(UNWRITABLE)?)?, out);
                out.push(':');
                write_value(value, depth + 1, out)?;
            }
            out.push('}');
        }
        _ => return Err(UNWRITABLE),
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
        // It is the shortest decimal for its double, not the double's exact value.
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
