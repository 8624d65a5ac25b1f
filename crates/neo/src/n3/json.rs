//! JSON as the reference node reads and writes it, with the escapes and numbers of .NET.

use std::fmt::{self, Write};

use pila_neo_format::without_comments;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value as Json};

/// A double tells every whole number up to this from its neighbours.
pub(super) const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// How deep a manifest or an oracle's answer may nest.
pub(super) const USUAL_DEPTH: usize = 64;

/// The shortest digits that give the number back. They get an exponent if it is below 0.0001, or if
/// zeros would have to be added beyond the fifteenth place.
pub(super) fn number_text(number: f64) -> String {
    let scientific = format!("{number:E}");
    let (mantissa, exponent) = scientific.split_once('E').unwrap_or_default();
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
    match exponent.parse::<i32>() {
        Ok(exponent) if !(-4..digits.max(15)).contains(&exponent) => {
            format!("{mantissa}E{exponent:+03}")
        }
        _ => number.to_string(),
    }
}

pub(super) fn write_string(text: &str, out: &mut String) {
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
pub(super) fn compact(json: &Json) -> String {
    let joined = |parts: Vec<String>| parts.join(",");
    let quoted = |text: &str| {
        let mut out = String::new();
        write_string(text, &mut out);
        out
    };
    match json {
        Json::String(text) => quoted(text),
        Json::Array(items) => {
            format!("[{}]", joined(items.iter().map(compact).collect()))
        }
        Json::Object(fields) => {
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
        Json::Number(number) => number_text(number.as_f64().unwrap_or_default()),
        other => other.to_string(),
    }
}

/// Skips comments, refuses a repeated key, and passes every number through a double.
pub(super) fn parse(bytes: &[u8], max_depth: usize) -> serde_json::Result<Json> {
    let bytes = without_comments(bytes);
    let mut parser = serde_json::Deserializer::from_slice(&bytes);
    let json = Reading { depth_left: max_depth }.deserialize(&mut parser)?;
    parser.end().map(|()| json)
}

#[derive(Clone, Copy)]
struct Reading {
    depth_left: usize,
}

impl Reading {
    fn inner<E: Error>(self) -> Result<Self, E> {
        let depth_left = self.depth_left.checked_sub(1);
        Ok(Self { depth_left: depth_left.ok_or_else(|| E::custom("it is nested too deeply"))? })
    }
}

impl<'de> DeserializeSeed<'de> for Reading {
    type Value = Json;

    fn deserialize<D: serde::Deserializer<'de>>(self, deserializer: D) -> Result<Json, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reading {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Json, E> {
        Ok(truth.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(text.into())
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Json, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Json, E> {
        self.visit_f64(number as f64)
    }

    /// A whole number is an integer however it was written. Zero stays a double if it has a sign.
    fn visit_f64<E: Error>(self, number: f64) -> Result<Json, E> {
        let whole = number as i64;
        let is_whole = whole.unsigned_abs() <= MAX_SAFE_INTEGER
            && (whole as f64).to_bits() == number.to_bits();
        Ok(if is_whole { whole.into() } else { number.into() })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Json, A::Error> {
        let (inner, mut items) = (self.inner()?, Vec::new());
        while let Some(item) = list.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Json::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json, A::Error> {
        let (inner, mut fields) = (self.inner()?, Map::new());
        while let Some(key) = map.next_key()? {
            if fields.insert(key, map.next_value_seed(inner)?).is_some() {
                return Err(A::Error::custom("a key is there twice"));
            }
        }
        Ok(Json::Object(fields))
    }
}
