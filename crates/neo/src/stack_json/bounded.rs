//! Writing items from a machine's heap, in bounded space and time.

use std::collections::HashMap;

use pila_neo_format::Dialect;
use pila_neovm::{Heap, Item, View};

use super::{
    write_array, write_bytes, write_integer, write_list, write_map, write_scalar, write_valueless,
};
use crate::display::Omission;

/// About the most bytes of JSON for all the items of one result.
const JSON_BUDGET: usize = 4 << 20;

/// About the bytes of JSON around the value of one item.
const ITEM_OVERHEAD: usize = 48;

/// Common parsers stop at 128 levels, and the object that holds the items takes some of those.
const MAX_JSON_NESTING: usize = 120;

/// In bytes. Longer integers take too long to write in decimal. Only Legacy has them.
const MAX_INTEGER_SIZE: usize = 4_096;

const MAX_REPEATS_IN_A_TRACE: u32 = 16;

/// Writes items as Neo's nodes do. An item that is cyclic, too deep or too large has the field
/// `omitted` in place of `value`.
pub struct BoundedWriter<'a> {
    heap: &'a Heap,
    dialect: Dialect,
    budget: usize,
    /// The compounds around the item being written.
    ancestors: Vec<Item>,
    /// How often each compound has been written.
    times_written: HashMap<Item, u32>,
    max_repeats: u32,
}

fn write_omitted(kind: &str, omission: Omission, out: &mut String) {
    write_valueless(kind, &format!(r#","omitted":"{}""#, omission.reason()), out);
}

impl<'a> BoundedWriter<'a> {
    /// A writer for all the items of one result, which share its budget.
    pub fn new(heap: &'a Heap, dialect: Dialect) -> Self {
        Self {
            heap,
            dialect,
            budget: JSON_BUDGET,
            ancestors: Vec::new(),
            times_written: HashMap::new(),
            max_repeats: u32::MAX,
        }
    }

    /// A writer for one line of a trace. It limits how often a shared compound is repeated, because a
    /// few of those could otherwise fill the budget at every step.
    pub fn for_trace(heap: &'a Heap, dialect: Dialect) -> Self {
        Self { max_repeats: MAX_REPEATS_IN_A_TRACE, ..Self::new(heap, dialect) }
    }

    /// Takes bytes from the budget. Returns false, and takes none, if fewer are left.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.budget.checked_sub(bytes).map(|left| self.budget = left).is_some()
    }

    /// A JSON array of these items.
    pub fn list(&mut self, items: &[Item]) -> String {
        let mut out = String::new();
        write_array(items, &mut out, |&item, out| self.write(item, out));
        out
    }

    /// The JSON of one item.
    pub fn item(&mut self, item: Item) -> String {
        let mut out = String::new();
        self.write(item, &mut out);
        out
    }

    fn write(&mut self, item: Item, out: &mut String) {
        if self.heap.huge_integer_size(item).is_some_and(|size| size > MAX_INTEGER_SIZE) {
            return write_omitted("Integer", Omission::Size, out);
        }
        let view = self.heap.view(item);
        let (kind, size) = match &view {
            View::Null => return write_valueless("Any", "", out),
            View::Interop(number) if let Some(omission) = Omission::from_placeholder(*number) => {
                return write_omitted("Any", omission, out);
            }
            View::Interop(_) => return write_valueless("InteropInterface", "", out),
            View::Boolean(value) => return write_scalar("Boolean", value, out),
            View::Pointer(position) => return write_scalar("Pointer", position, out),
            View::Integer(value) => ("Integer", value.bits() as usize / 3),
            View::Bytes(bytes) if self.dialect == Dialect::Legacy => ("ByteArray", 2 * bytes.len()),
            View::Bytes(bytes) => ("ByteString", 4 * bytes.len() / 3),
            View::Buffer(bytes) => ("Buffer", 4 * bytes.len() / 3),
            View::Array(items) => ("Array", ITEM_OVERHEAD * items.len()),
            View::Struct(items) => ("Struct", ITEM_OVERHEAD * items.len()),
            View::Map(entries) => ("Map", 3 * ITEM_OVERHEAD * entries.len()),
        };
        if let Some(omission) = self.omission(item, size) {
            return write_omitted(kind, omission, out);
        }
        self.ancestors.push(item);
        match view {
            View::Integer(value) => write_integer(value, out),
            View::Bytes(bytes) | View::Buffer(bytes) => write_bytes(kind, self.dialect, bytes, out),
            View::Array(items) | View::Struct(items) => {
                write_list(kind, items, out, |&item, out| self.write(item, out));
            }
            View::Map(entries) => write_map(&entries, out, |&item, out| self.write(item, out)),
            _ => {}
        }
        self.ancestors.pop();
    }

    /// Why an item of about `size` bytes of JSON must be left out. If it need not be, its size is taken
    /// from the budget.
    fn omission(&mut self, item: Item, size: usize) -> Option<Omission> {
        // A list adds two levels of JSON, and a map three.
        let nesting: usize =
            self.ancestors.iter().map(|holder| if holder.list().is_some() { 2 } else { 3 }).sum();
        if self.ancestors.contains(&item) {
            Some(Omission::Cycle)
        } else if item.is_compound() && nesting >= MAX_JSON_NESTING {
            Some(Omission::Depth)
        } else if (item.is_compound() && self.is_repeated_too_often(item)) || !self.spend(size) {
            Some(Omission::Size)
        } else {
            None
        }
    }

    fn is_repeated_too_often(&mut self, compound: Item) -> bool {
        let times = self.times_written.entry(compound).or_default();
        *times += 1;
        *times > self.max_repeats
    }
}
