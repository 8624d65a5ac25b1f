//! Stack items in the JSON of Neo's RPC, where each is an object with a `type` and a `value`.
//!
//! [`Value::write_json`] writes an item whole, as a node must. [`BoundedWriter`] writes items straight
//! from a machine's heap, where they may be cyclic or huge, and leaves out what does not fit. Both
//! use the functions of this module for the format itself.

mod bounded;
mod read;

use std::fmt::{Display, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
pub use bounded::BoundedWriter;
use pila_neo_format::Dialect;
pub(crate) use read::iterator_id;

use crate::Value;

/// Bytes as each chain's RPC has them: base64 on N3, and hex on Legacy.
pub fn encode_bytes(dialect: Dialect, bytes: &[u8]) -> String {
    let mut text = String::new();
    append_bytes(dialect, bytes, &mut text);
    text
}

fn append_bytes(dialect: Dialect, bytes: &[u8], out: &mut String) {
    match dialect {
        Dialect::N3 => {
            // `encode_string` clears a buffer of a kilobyte, which takes longer than encoding a hash.
            let mut short = [0; 64];
            match BASE64_STANDARD.encode_slice(bytes, &mut short) {
                Ok(len) => out.push_str(str::from_utf8(&short[..len]).unwrap_or_default()),
                Err(_) => BASE64_STANDARD.encode_string(bytes, out),
            }
        }
        Dialect::Legacy => out.push_str(&const_hex::encode(bytes)),
    }
}

/// An item with no `value`. `fields` is JSON for any further fields, with a comma before each.
fn write_valueless(kind: &str, fields: &str, out: &mut String) {
    out.extend([r#"{"type":""#, kind, "\"", fields, "}"]);
}

fn write_scalar(kind: &str, value: impl Display, out: &mut String) {
    // Writing to a string cannot fail.
    _ = write!(out, r#"{{"type":"{kind}","value":{value}}}"#);
}

fn write_integer(number: impl Display, out: &mut String) {
    out.push_str(r#"{"type":"Integer","value":""#);
    _ = write!(out, "{number}");
    out.push_str(r#""}"#);
}

fn write_bytes(kind: &str, dialect: Dialect, bytes: &[u8], out: &mut String) {
    out.extend([r#"{"type":""#, kind, r#"","value":""#]);
    append_bytes(dialect, bytes, out);
    out.push_str(r#""}"#);
}

/// A bare JSON array.
fn write_array<T>(items: &[T], out: &mut String, mut write_item: impl FnMut(&T, &mut String)) {
    out.push('[');
    for (index, item) in items.iter().enumerate() {
        out.extend((index > 0).then_some(','));
        write_item(item, out);
    }
    out.push(']');
}

fn write_list<T>(
    kind: &str,
    items: &[T],
    out: &mut String,
    write_item: impl FnMut(&T, &mut String),
) {
    out.extend([r#"{"type":""#, kind, r#"","value":"#]);
    write_array(items, out, write_item);
    out.push('}');
}

fn write_map<T>(entries: &[(T, T)], out: &mut String, mut write_item: impl FnMut(&T, &mut String)) {
    write_list("Map", entries, out, |(key, value), out| {
        out.push_str(r#"{"key":"#);
        write_item(key, out);
        out.push_str(r#","value":"#);
        write_item(value, out);
        out.push('}');
    });
}

impl Value {
    /// Appends the JSON of N3's RPC. `interop` gives the further fields of an interop item.
    pub fn write_json(&self, out: &mut String, interop: &dyn Fn(u64) -> String) {
        match self {
            Self::Null => write_valueless("Any", "", out),
            Self::Boolean(truth) => write_scalar("Boolean", truth, out),
            Self::Integer(number) => match i128::try_from(number) {
                Ok(small) => write_integer(itoa::Buffer::new().format(small), out),
                Err(_) => write_integer(number, out),
            },
            Self::Pointer(position) => write_scalar("Pointer", position, out),
            Self::Interop(number) => write_valueless("InteropInterface", &interop(*number), out),
            Self::Bytes(bytes) => write_bytes("ByteString", Dialect::N3, bytes, out),
            Self::Buffer(bytes) => write_bytes("Buffer", Dialect::N3, bytes, out),
            Self::Array(items) => Self::write_list_json("Array", items, out, interop),
            Self::Struct(items) => Self::write_list_json("Struct", items, out, interop),
            Self::Map(entries) => write_map(entries, out, |it, out| it.write_json(out, interop)),
        }
    }

    pub(crate) fn write_list_json(
        kind: &str,
        items: &[Self],
        out: &mut String,
        interop: &dyn Fn(u64) -> String,
    ) {
        write_list(kind, items, out, |item, out| item.write_json(out, interop));
    }
}
