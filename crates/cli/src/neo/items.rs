//! Items as JSON, which is bounded whatever is shared, cyclic or huge in them.

use std::collections::HashMap;

use alloy_primitives::hex;
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo::display::Omission;
use pila_neo_format::Dialect;
use pila_neovm::{Inspect, Item, View};
use serde_json::{Value, json};

/// About the most bytes of JSON for all the items of one result.
const JSON_BUDGET: usize = 4 << 20;

/// Common parsers stop at 128 levels, and some are taken by what holds the items.
const MAX_JSON_NESTING: usize = 120;

/// Longer numbers take too long to write in decimal. Only Legacy has them.
const MAX_INTEGER_SIZE: usize = 4_096;

const MAX_REPEATS_IN_A_TRACE: u32 = 16;

/// `json!` would copy each value with all that it holds, and so a deep item once for each level.
fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().collect()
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
    /// How often each compound has been written, and how often it may be.
    times_written: HashMap<Item, u32>,
    max_repeats: u32,
}

impl<'a> JsonWriter<'a> {
    pub(super) fn new(vm: &'a dyn Inspect) -> Self {
        Self {
            vm,
            budget: JSON_BUDGET,
            ancestors: Vec::new(),
            times_written: HashMap::new(),
            max_repeats: u32::MAX,
        }
    }

    /// For one line of a trace. A few shared arrays could otherwise fill the budget at every step.
    pub(super) fn for_trace(vm: &'a dyn Inspect) -> Self {
        Self { max_repeats: MAX_REPEATS_IN_A_TRACE, ..Self::new(vm) }
    }

    /// Whether there is room for so many more bytes.
    pub(super) fn spend(&mut self, bytes: usize) -> bool {
        self.budget.checked_sub(bytes).map(|left| self.budget = left).is_some()
    }

    fn is_repeated_too_often(&mut self, compound: Item) -> bool {
        let times = self.times_written.entry(compound).or_default();
        *times += 1;
        *times > self.max_repeats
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
            View::Interop(number) if let Some(omission) = Omission::from_placeholder(*number) => {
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
            () if item.is_compound() && self.is_repeated_too_often(item) => Some(Omission::Size),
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
                .map(|(key, value)| object([("key", self.item(key)), ("value", self.item(value))]))
                .collect(),
            _ => Value::Null,
        };
        self.ancestors.pop();
        object([("type", kind.into()), ("value", value)])
    }
}
