//! Formats items for display. The output is bounded, even for shared, cyclic or huge items.

use num_bigint::BigInt;
use pila_neo_format::{Dialect, Hash, manifest::ParameterType};
use pila_neovm::{Heap, Item, View};

use crate::Value;

/// Why a part of an item is not shown.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Omission {
    Cycle,
    Depth,
    Size,
}

impl Omission {
    /// An interop value that stands for an item which a node omitted. Its number is higher than any
    /// real object's.
    pub fn placeholder(self) -> Value {
        Value::Interop(!(self as u64))
    }

    /// The omission that an interop item with this number stands for, if it is a placeholder.
    pub fn from_placeholder(number: u64) -> Option<Self> {
        [Self::Cycle, Self::Depth, Self::Size].into_iter().find(|&it| it as u64 == !number)
    }

    /// The reason, worded to follow "not shown:".
    pub fn reason(self) -> &'static str {
        match self {
            Self::Cycle => "it contains itself",
            Self::Depth => "it is nested too deeply",
            Self::Size => "it is too large",
        }
    }
}

/// Formats an item in at most about `width` characters.
pub fn item(heap: &Heap, item: Item, width: usize) -> String {
    let mut text = String::new();
    write(heap, item, width, &mut Vec::new(), &mut text);
    text
}

fn write(heap: &Heap, item: Item, width: usize, ancestors: &mut Vec<Item>, text: &mut String) {
    if let Some(size) = heap.huge_integer_size(item) {
        return text.push_str(&format!("(an integer of {size} bytes)"));
    }
    let room = width.saturating_sub(text.len());
    let (open, parts, close) = match heap.view(item) {
        _ if ancestors.contains(&item) => return text.push_str("(cycle)"),
        View::Null => return text.push_str("null"),
        View::Boolean(value) => return text.push_str(&value.to_string()),

        View::Integer(value) => return text.push_str(&value.to_string()),
        View::Bytes(bytes) => return text.push_str(&self::bytes(bytes, room)),
        View::Buffer(bytes) => {
            return text.push_str(&format!("Buffer({})", self::bytes(bytes, room)));
        }
        View::Pointer(position) => return text.push_str(&format!("Pointer({position})")),
        View::Interop(number) if let Some(omission) = Omission::from_placeholder(number) => {
            return text.push_str(&format!("(not shown: {})", omission.reason()));
        }
        View::Interop(_) => return text.push_str("Interop"),
        View::Array(items) => {
            ("[", items.iter().map(|&item| (None, item)).collect::<Vec<_>>(), "]")
        }
        View::Struct(items) => ("Struct[", items.iter().map(|&item| (None, item)).collect(), "]"),
        View::Map(entries) => {
            ("{", entries.into_iter().map(|(key, value)| (Some(key), value)).collect(), "}")
        }
    };
    text.push_str(open);
    ancestors.push(item);
    for (at, &(key, value)) in parts.iter().enumerate() {
        text.push_str(if at > 0 { ", " } else { "" });
        if text.len() >= width || ancestors.len() > 32 {
            text.push_str(&format!("… {} more", parts.len() - at));
            break;
        }
        if let Some(key) = key {
            write(heap, key, width, ancestors, text);
            text.push_str(": ");
        }
        write(heap, value, width, ancestors, text);
    }
    ancestors.pop();
    text.push_str(close);
}

/// Formats bytes as text if they look like text, and otherwise as hex. One or two bytes are always
/// hex, since they are more often a number.
pub fn bytes(bytes: &[u8], room: usize) -> String {
    let shown = &bytes[..bytes.len().min(room.max(16) / 2)];
    let rest = if shown.len() < bytes.len() {
        format!("… ({} bytes)", bytes.len())
    } else {
        String::new()
    };
    match str::from_utf8(shown) {
        Ok(text) if text.len() > 2 && !text.contains(char::is_control) => format!("{text:?}{rest}"),
        _ => format!("0x{}{rest}", const_hex::encode(shown)),
    }
}

/// Like [`item()`], but bytes are shown as their declared type, such as an integer or an address.
pub fn typed(
    heap: &Heap,
    dialect: Dialect,
    item: Item,
    kind: ParameterType,
    width: usize,
) -> String {
    as_declared(heap, dialect, item, kind).unwrap_or_else(|| self::item(heap, item, width))
}

fn as_declared(heap: &Heap, dialect: Dialect, item: Item, kind: ParameterType) -> Option<String> {
    let (View::Bytes(bytes) | View::Buffer(bytes)) = heap.view(item) else { return None };
    match kind {
        ParameterType::String => Some(format!("{:?}", str::from_utf8(bytes).ok()?)),
        ParameterType::Integer if bytes.len() <= 32 => {
            Some(BigInt::from_signed_bytes_le(bytes).to_string())
        }
        ParameterType::Boolean => Some(bytes.iter().any(|&byte| byte != 0).to_string()),
        ParameterType::Hash160 => bytes
            .try_into()
            .ok()
            .map(Hash::<20>)
            .map(|hash| format!("{hash} ({})", hash.to_address(dialect))),
        ParameterType::Hash256 => bytes.try_into().ok().map(|bytes| Hash::<32>(bytes).to_string()),
        _ => None,
    }
}
