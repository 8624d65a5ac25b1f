//! JSON as the reference node reads and writes it, with the escapes and numbers of .NET.

use std::fmt;

use pila_neo_format::without_comments;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value as Json};

/// The largest integer that a double distinguishes from its neighbours.
pub(super) const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// How deep a manifest or an oracle's answer may nest.
pub(super) const USUAL_DEPTH: usize = 64;

/// Formats a number with the shortest digits that round-trip. It gets an exponent if it is below
/// 0.0001, or if zeros would have to be added beyond the fifteenth digit.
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

/// Appends [`number_text`] of an integer that a double holds exactly, without formatting a double.
pub(super) fn write_safe_integer(number: i64, out: &mut String) {
    const SIXTEEN_DIGITS: i64 = 1_000_000_000_000_000;
    if number.abs() < SIXTEEN_DIGITS || number % 10 != 0 {
        return out.push_str(itoa::Buffer::new().format(number));
    }
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(number).trim_end_matches('0');
    let (first, rest) = digits.split_at(1 + usize::from(number < 0));
    out.extend([first, if rest.is_empty() { "" } else { "." }, rest, "E+15"]);
}

pub(super) fn write_string(text: &str, out: &mut String) {
    out.push('"');
    for unit in text.encode_utf16() {
        match u8::try_from(unit).unwrap_or(0) {
            0x08 => out.push_str("\\b"),
            b'\t' => out.push_str("\\t"),
            b'\n' => out.push_str("\\n"),
            0x0c => out.push_str("\\f"),
            b'\r' => out.push_str("\\r"),
            b'\\' => out.push_str("\\\\"),
            ..b' ' | 0x7f.. | b'"' | b'&' | b'\'' | b'+' | b'<' | b'>' | b'`' => {
                out.push_str("\\u");
                out.push_str(const_hex::Buffer::<2>::new().format_upper(&unit.to_be_bytes()));
            }
            ascii => out.push(ascii.into()),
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
        let inner = self.inner()?;
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Json::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json, A::Error> {
        let inner = self.inner()?;
        let mut fields = Map::new();
        while let Some(key) = map.next_key()? {
            if fields.insert(key, map.next_value_seed(inner)?).is_some() {
                return Err(A::Error::custom("a key is there twice"));
            }
        }
        Ok(Json::Object(fields))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_safe_integer_is_written_as_its_double_is() {
        let power = 10_i64.pow(15);
        let largest = MAX_SAFE_INTEGER as i64;
        for magnitude in [
            0,
            7,
            1_000,
            power / 10,
            power - 10,
            power,
            power + 1,
            power + 10,
            12 * power / 10,
            largest,
        ] {
            for number in [magnitude, -magnitude] {
                let mut text = String::new();
                write_safe_integer(number, &mut text);
                assert_eq!(text, number_text(number as f64));
            }
        }
    }
}
