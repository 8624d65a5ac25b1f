//! Items as JSON and as text. Both are bounded, whatever is shared, cyclic or huge in them.

use alloy_primitives::hex;
use base64::{Engine, prelude::BASE64_STANDARD};
use num_bigint::BigInt;
use pila_neo_format::{Dialect, Hash, manifest::ParameterType};
use pila_neovm::{Inspect, Item, View};
use serde_json::{Value, json};

/// About the most bytes of JSON for all the items of one result.
const JSON_BUDGET: usize = 4 << 20;

/// Common parsers stop at 128 levels, and some are taken by what holds the items.
const MAX_JSON_NESTING: usize = 120;

/// Longer numbers take too long to write in decimal. Only Legacy has them.
const MAX_INTEGER_SIZE: usize = 4_096;

/// Why a part of an item is not shown.
#[derive(Clone, Copy)]
pub(crate) enum Omission {
    Cycle,
    Depth,
    Size,
}

impl Omission {
    /// Takes the place of an item that a node left out. No object of a ledger has so high a number.
    pub(crate) fn stand_in(self) -> pila_neo::Value {
        pila_neo::Value::Interop(!(self as u64))
    }

    fn standing_as(number: u64) -> Option<Self> {
        [Self::Cycle, Self::Depth, Self::Size].into_iter().find(|&it| it as u64 == !number)
    }

    fn reason(self) -> &'static str {
        match self {
            Self::Cycle => "it contains itself",
            Self::Depth => "it is nested too deeply",
            Self::Size => "it is too large",
        }
    }
}

pub(super) fn encode(dialect: Dialect, bytes: &[u8]) -> String {
    if dialect == Dialect::N3 { BASE64_STANDARD.encode(bytes) } else { hex::encode(bytes) }
}

/// Writes items as Neo's nodes do. One that cannot be written has `omitted` in place of `value`.
pub(super) struct JsonWriter<'a> {
    vm: &'a dyn Inspect,
    budget: usize,
    /// The compounds around the item being written.
    ancestors: Vec<Item>,
}

impl<'a> JsonWriter<'a> {
    pub(super) fn new(vm: &'a dyn Inspect) -> Self {
        Self { vm, budget: JSON_BUDGET, ancestors: Vec::new() }
    }

    /// Whether there is room for so many more bytes.
    pub(super) fn spend(&mut self, bytes: usize) -> bool {
        self.budget.checked_sub(bytes).map(|left| self.budget = left).is_some()
    }

    pub(super) fn list(&mut self, items: &[Item]) -> Value {
        items.iter().map(|&item| self.item(item)).collect()
    }

    pub(super) fn item(&mut self, item: Item) -> Value {
        const PER_ITEM: usize = 48;
        if self.vm.heap().huge_integer_size(item).is_some_and(|size| size > MAX_INTEGER_SIZE) {
            return json!({ "type": "Integer", "omitted": Omission::Size.reason() });
        }
        let (dialect, view) = (self.vm.dialect(), self.vm.heap().view(item));
        let (kind, size) = match &view {
            View::Null => return json!({ "type": "Any" }),
            View::Interop(number) if let Some(omission) = Omission::standing_as(*number) => {
                return json!({ "type": "Any", "omitted": omission.reason() });
            }
            View::Interop(_) => return json!({ "type": "InteropInterface" }),
            View::Boolean(value) => return json!({ "type": "Boolean", "value": value }),
            View::Pointer(position) => return json!({ "type": "Pointer", "value": position }),
            View::Integer(value) => ("Integer", value.bits() as usize / 3),
            View::Bytes(bytes) if dialect == Dialect::Legacy => ("ByteArray", 2 * bytes.len()),
            View::Bytes(bytes) => ("ByteString", 4 * bytes.len() / 3),
            View::Buffer(bytes) => ("Buffer", 4 * bytes.len() / 3),
            View::Array(items) => ("Array", PER_ITEM * items.len()),
            View::Struct(items) => ("Struct", PER_ITEM * items.len()),
            View::Map(entries) => ("Map", 3 * PER_ITEM * entries.len()),
        };
        let nesting: usize =
            self.ancestors.iter().map(|holder| if holder.list().is_some() { 2 } else { 3 }).sum();
        let omitted = match () {
            () if self.ancestors.contains(&item) => Some(Omission::Cycle),
            () if item.is_compound() && nesting >= MAX_JSON_NESTING => Some(Omission::Depth),
            () => (!self.spend(size)).then_some(Omission::Size),
        };
        if let Some(omission) = omitted {
            return json!({ "type": kind, "omitted": omission.reason() });
        }
        self.ancestors.push(item);
        let value = match view {
            View::Integer(value) => value.to_string().into(),
            View::Bytes(bytes) | View::Buffer(bytes) => encode(dialect, bytes).into(),
            View::Array(items) | View::Struct(items) => self.list(items),
            View::Map(entries) => entries
                .into_iter()
                .map(|(key, value)| json!({ "key": self.item(key), "value": self.item(value) }))
                .collect(),
            _ => Value::Null,
        };
        self.ancestors.pop();
        json!({ "type": kind, "value": value })
    }
}

/// An item in about `width` characters at most.
pub(super) fn show(vm: &dyn Inspect, item: Item, width: usize) -> String {
    let mut text = String::new();
    write(vm, item, width, &mut Vec::new(), &mut text);
    text
}

fn write(vm: &dyn Inspect, item: Item, width: usize, ancestors: &mut Vec<Item>, text: &mut String) {
    if let Some(size) = vm.heap().huge_integer_size(item) {
        return text.push_str(&format!("(an integer of {size} bytes)"));
    }
    let room = width.saturating_sub(text.len());
    let (open, parts, close) = match vm.heap().view(item) {
        _ if ancestors.contains(&item) => return text.push_str("(cycle)"),
        View::Null => return text.push_str("null"),
        View::Boolean(value) => return text.push_str(&value.to_string()),

        View::Integer(value) => return text.push_str(&value.to_string()),
        View::Bytes(bytes) => return text.push_str(&show_bytes(bytes, room)),
        View::Buffer(bytes) => {
            return text.push_str(&format!("Buffer({})", show_bytes(bytes, room)));
        }
        View::Pointer(position) => return text.push_str(&format!("Pointer({position})")),
        View::Interop(number) if let Some(omission) = Omission::standing_as(number) => {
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
            write(vm, key, width, ancestors, text);
            text.push_str(": ");
        }
        write(vm, value, width, ancestors, text);
    }
    ancestors.pop();
    text.push_str(close);
}

/// As text if they look like it. One or two bytes are more often a number.
pub(super) fn show_bytes(bytes: &[u8], room: usize) -> String {
    let shown = &bytes[..bytes.len().min(room.max(16) / 2)];
    let rest = if shown.len() < bytes.len() {
        format!("… ({} bytes)", bytes.len())
    } else {
        String::new()
    };
    match str::from_utf8(shown) {
        Ok(text) if text.len() > 2 && !text.contains(char::is_control) => format!("{text:?}{rest}"),
        _ => format!("0x{}{rest}", hex::encode(shown)),
    }
}

/// A method's result as the type that it declares, where that reads its bytes otherwise.
pub(super) fn show_as(vm: &dyn Inspect, item: Item, kind: ParameterType) -> Option<String> {
    let (View::Bytes(bytes) | View::Buffer(bytes)) = vm.heap().view(item) else { return None };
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
            .map(|hash| format!("{hash} ({})", hash.to_address(vm.dialect()))),
        ParameterType::Hash256 => bytes.try_into().ok().map(|bytes| Hash::<32>(bytes).to_string()),
        _ => None,
    }
}
