//! Items to and from JSON, for `StdLib`, with the escapes and numbers of .NET.

use std::{
    collections::HashSet,
    fmt::{self, Write},
};

use num_bigint::BigInt;
use pila_neovm::{Fault, Heap, Item};
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};

use super::serialization::{MAX_ITEM_SIZE, MAX_ITEMS};
use crate::{Value, value::Export};

const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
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
            // .NET writes a double with an exponent where that is longer than its digits, from 15 on.
            let has_exponent = number.unsigned_abs() >= 10_u64.pow(15) && number % 10 == 0;
            out.push_str(&if has_exponent {
                format!("{:E}", number as f64).replace('E', "E+")
            } else {
                number.to_string()
            });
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

fn write_string(text: &str, out: &mut String) {
    out.push('"');
    for unit in text.encode_utf16() {
        let ascii = u8::try_from(unit).unwrap_or(0);
        let short = b"\x08\t\n\x0c\r\\".iter().position(|&byte| byte == ascii);
        match short {
            Some(at) => out.extend(['\\', char::from(b"btnfr\\"[at])]),
            None if (b' '..=b'~').contains(&ascii) && !b"\"&'+<>`".contains(&ascii) => {
                out.push(ascii.into())
            }
            None => drop(write!(out, "\\u{unit:04X}")),
        }
    }
    out.push('"');
}

/// Any JSON as Neo's nodes write it, without white space.
pub(super) fn compact(json: &serde_json::Value) -> String {
    let joined = |parts: Vec<String>| parts.join(",");
    let quoted = |text: &str| {
        let mut out = String::new();
        write_string(text, &mut out);
        out
    };
    match json {
        serde_json::Value::String(text) => quoted(text),
        serde_json::Value::Array(items) => {
            format!("[{}]", joined(items.iter().map(compact).collect()))
        }
        serde_json::Value::Object(fields) => {
            format!(
                "{{{}}}",
                joined(
                    fields
                        .iter()
                        .map(|(key, value)| format!("{}:{}", quoted(key), compact(value)))
                        .collect()
                )
            )
        }
        other => other.to_string(),
    }
}

pub(super) fn from_json(bytes: &[u8]) -> Result<Value, Fault> {
    let mut parser = serde_json::Deserializer::from_slice(bytes);
    let value = Reading { depth: 0, items_left: &mut { MAX_ITEMS } }.deserialize(&mut parser);
    value
        .and_then(|value| parser.end().map(|()| value))
        .map_err(|error| Fault::Host(format!("invalid JSON: {error}").into()))
}

struct Reading<'a> {
    depth: usize,
    items_left: &'a mut usize,
}

impl Reading<'_> {
    fn inner<E: Error>(&mut self) -> Result<Reading<'_>, E> {
        if self.depth >= MAX_READ_DEPTH {
            return Err(E::custom("it is nested too deeply"));
        }
        Ok(Reading { depth: self.depth + 1, items_left: self.items_left })
    }
}

impl<'de> DeserializeSeed<'de> for Reading<'_> {
    type Value = Value;

    fn deserialize<D: serde::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        *self.items_left = self
            .items_left
            .checked_sub(1)
            .ok_or_else(|| D::Error::custom("it has too many items"))?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reading<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(truth.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Value, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Value, E> {
        self.visit_f64(number as f64)
    }

    /// Every number passes through a double, and is then the shortest decimal for that.
    fn visit_f64<E: Error>(self, number: f64) -> Result<Value, E> {
        number
            .to_string()
            .parse::<BigInt>()
            .map(Value::Integer)
            .map_err(|_| E::custom("a number is not whole"))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self.inner()?)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Value, A::Error> {
        let (mut entries, mut seen) = (Vec::new(), HashSet::new());
        while let Some(key) = map.next_key_seed(self.inner()?)? {
            if !seen.insert(key.bytes().map(<[u8]>::to_vec)) {
                return Err(A::Error::custom("a key is there twice"));
            }
            entries.push((key, map.next_value_seed(self.inner()?)?));
        }
        Ok(Value::Map(entries))
    }
}
