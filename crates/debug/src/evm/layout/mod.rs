//! State variables by name, from a compiler's storage layout.

mod solidity;
mod vyper;

use std::collections::{BTreeSet, HashMap};

use alloy_primitives::{Address, I256, U256, keccak256};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::{Preimages, tracer::storage_key};
use crate::{Row, snapshot::PART_OF_SLOT, text::hex};

/// Limits on what is shown: entries of one mapping or array, values of one contract, depth of
/// nesting, and bytes of one string.
const MAX_ENTRIES: usize = 64;
const MAX_VISITS: usize = 2_000;
const MAX_NESTING: usize = 12;
const MAX_TEXT_SIZE: usize = 256;

/// Where a contract keeps its state variables.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Layout {
    storage: Vec<Member>,
    /// Null where there are no variables.
    types: Option<HashMap<String, Type>>,
}

#[derive(Clone, Debug, Deserialize)]
struct Member {
    label: String,
    offset: usize,
    slot: U256,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Type {
    encoding: String,
    label: String,
    number_of_bytes: U256,
    key: String,
    value: String,
    base: Option<String>,
    members: Option<Vec<Member>>,
    #[serde(skip)]
    underlying: Option<String>,
}

/// Encodings that only Vyper has. Its strings and dynamic arrays follow their length slot directly.
const VYPER_MAPPING: &str = "hash_map";
const VYPER_BYTES: &str = "inline_bytes";
const VYPER_ARRAY: &str = "inline_array";

impl Layout {
    /// Parses solc's `storageLayout`.
    pub fn from_solc(json: &Value) -> Result<Self, serde_json::Error> {
        Self::deserialize(json)
    }

    /// Has user-defined value types shown as their underlying types, which solc's layout leaves out.
    /// `underlying` gives that for such a type's name.
    pub(super) fn name_underlying_types(&mut self, underlying: impl Fn(&str) -> Option<String>) {
        for (id, kind) in self.types.iter_mut().flatten() {
            kind.underlying =
                id.starts_with("t_userDefinedValueType").then(|| underlying(&kind.label)).flatten();
        }
    }

    /// One row for each variable. `read` returns a slot's value at the start of the transaction and
    /// now, or `None` if it cannot be read.
    pub(super) fn rows(
        &self,
        address: Address,
        preimages: &Preimages,
        read: &mut dyn FnMut(U256) -> Option<[U256; 2]>,
    ) -> Vec<Row> {
        let Some(types) = &self.types else { return Vec::new() };
        let mut reader = Reader {
            types,
            address,
            preimages,
            read,
            rows: Vec::new(),
            visits: 0,
            text_slots: BTreeSet::new(),
        };
        for it in &self.storage {
            reader.visit(it.label.clone(), &it.kind, (it.slot, it.offset), 0);
        }
        reader.rows
    }
}

struct Reader<'a> {
    types: &'a HashMap<String, Type>,
    address: Address,
    preimages: &'a Preimages,
    read: &'a mut dyn FnMut(U256) -> Option<[U256; 2]>,
    rows: Vec<Row>,
    visits: usize,
    /// The slots that hold the bytes of the last long string that was read.
    text_slots: BTreeSet<U256>,
}

/// Where the contents of an array or a long string start.
fn data_of(slot: U256) -> U256 {
    keccak256(slot.to_be_bytes::<32>()).into()
}

impl Reader<'_> {
    fn visit(&mut self, name: String, kind: &str, (slot, offset): (U256, usize), nesting: usize) {
        // Top-level variables are always shown, even if collections before them have used up the
        // limit.
        self.visits += 1;
        let has_room = nesting == 0 || (self.visits < MAX_VISITS && nesting < MAX_NESTING);
        let Some(kind) = self.types.get(kind).filter(|_| has_room) else { return };
        match (kind.encoding.as_str(), &kind.base, &kind.members) {
            (encoding @ ("mapping" | VYPER_MAPPING), ..) => {
                let count = self.rows.len();
                let key_type = self.types.get(&kind.key);
                let mut entries = self.preimages.entries(slot, encoding == VYPER_MAPPING);
                for (key, slot) in entries.by_ref().take(MAX_ENTRIES) {
                    self.visit(
                        format!("{name}[{}]", show_key(key_type, key)),
                        &kind.value,
                        (slot, 0),
                        nesting + 1,
                    );
                }
                if entries.next().is_some() {
                    self.rows.push(Row::new(format!("{name}[…]"), "more keys"));
                } else if self.rows.len() == count && nesting == 0 {
                    self.rows.push(
                        Row::new(name, "(no key is used in this run)").with_detail(&kind.label),
                    );
                }
            }
            ("bytes" | VYPER_BYTES, ..) => {
                self.leaf(name, kind, slot, |this, head, time| this.text(kind, slot, head, time))
            }
            (encoding @ ("dynamic_array" | VYPER_ARRAY), Some(base), _) => {
                self.leaf(format!("{name}.length"), kind, slot, |_, length, _| length.to_string());
                let length = (self.read)(slot).unwrap_or_default()[1];
                let start = if encoding == VYPER_ARRAY {
                    slot.wrapping_add(U256::ONE)
                } else {
                    data_of(slot)
                };
                self.items(&name, base, start, length, nesting);
            }
            (_, Some(base), _) => {
                let length = kind
                    .label
                    .trim_end_matches(']')
                    .rsplit('[')
                    .next()
                    .and_then(|it| it.parse().ok());
                self.items(&name, base, slot, length.unwrap_or_default(), nesting);
            }
            (_, _, Some(members)) => members.iter().for_each(|it| {
                self.visit(
                    format!("{name}.{}", it.label),
                    &it.kind,
                    (slot.wrapping_add(it.slot), it.offset),
                    nesting + 1,
                );
            }),
            _ => self.leaf(name, kind, slot, |_, word, _| {
                show_value(kind, word.wrapping_shr(8 * offset.min(32)))
            }),
        }
    }

    fn items(&mut self, name: &str, kind: &str, start: U256, length: U256, nesting: usize) {
        let size = self.types.get(kind).map_or(U256::ONE, |it| it.number_of_bytes.max(U256::ONE));
        for index in 0..length.saturating_to::<usize>().min(MAX_ENTRIES) {
            let (slots, offset) = match size.saturating_to::<usize>() {
                size @ ..32 => (U256::from(index / (32 / size)), index % (32 / size) * size),
                _ => (size.div_ceil(U256::from(32)).wrapping_mul(U256::from(index)), 0),
            };
            self.visit(
                format!("{name}[{index}]"),
                kind,
                (start.wrapping_add(slots), offset),
                nesting + 1,
            );
        }
        if length > U256::from(MAX_ENTRIES) {
            self.rows.push(Row::new(
                format!("{name}[…]"),
                format!("{} more", length - U256::from(MAX_ENTRIES)),
            ));
        }
    }

    /// Adds the row for one value. `show` gets the slot's word, and a time: 0 for the start of the
    /// transaction, or 1 for now.
    fn leaf(
        &mut self,
        name: String,
        kind: &Type,
        slot: U256,
        show: impl Fn(&mut Self, U256, usize) -> String,
    ) {
        let Some(words) = (self.read)(slot) else {
            return self
                .rows
                .push(Row::new(name, "(not read by this transaction)").with_detail(&kind.label));
        };
        self.text_slots.clear();
        let [was, now] = [0, 1].map(|time| Row::new(&name, show(self, words[time], time)));
        let slots = [&slot].into_iter().chain(&self.text_slots);
        let mut slot = slots.map(|&it| const_hex::encode(storage_key(self.address, it))).join(",");
        if kind.number_of_bytes < U256::from(32) || !self.text_slots.is_empty() {
            slot = format!("{slot}{PART_OF_SLOT}{}", now.name);
        }
        self.rows.push(Row {
            was: (was != now).then_some(was.value),
            slot: Some(slot),
            ..now.with_detail(&kind.label)
        });
    }

    /// Reads a `string` or `bytes`. In Solidity a short one is stored in its slot with `2 * length`
    /// in the lowest byte, and a long one has `2 * length + 1` in its slot and its data elsewhere.
    fn text(&mut self, kind: &Type, slot: U256, head: U256, time: usize) -> String {
        let (length, start) = match head.bit(0) {
            _ if kind.encoding == VYPER_BYTES => {
                (head.saturating_to(), Some(slot.wrapping_add(U256::ONE)))
            }
            true => ((head >> 1_usize).saturating_to(), Some(data_of(slot))),
            false => (usize::from(head.byte(0) / 2).min(31), None),
        };
        let shown = length.min(MAX_TEXT_SIZE);
        let mut word = |index: usize| match start {
            Some(start) => {
                let slot = start.wrapping_add(U256::from(index));
                self.text_slots.insert(slot);
                (self.read)(slot).map(|words| words[time])
            }
            None => Some(head),
        };
        let words = (0..shown.div_ceil(32)).map_while(&mut word);
        let bytes: Vec<u8> = words.flat_map(|word| word.to_be_bytes::<32>()).take(shown).collect();
        let text = if kind.label == "string" || kind.label.starts_with("String[") {
            format!("{:?}", String::from_utf8_lossy(&bytes))
        } else {
            hex(&bytes)
        };
        if bytes.len() < length { format!("{text}… ({length} bytes)") } else { text }
    }
}

/// The N of `bytesN`. Vyper stores such a value at the start of a whole word.
fn bytes_in(label: &str) -> usize {
    label.trim_start_matches("bytes").parse().unwrap_or(32).min(32)
}

fn show_value(kind: &Type, word: U256) -> String {
    let label = kind.underlying.as_ref().unwrap_or(&kind.label);
    show_low_bytes(label, kind.number_of_bytes.saturating_to(), word)
}

/// Formats the value of the type `label` in the low `size` bytes of `word`.
pub(super) fn show_low_bytes(label: &str, size: usize, word: U256) -> String {
    let size = size.clamp(1, 32);
    let spare = 256 - 8 * size;
    let value = word << spare >> spare;
    match label {
        "bool" => (!value.is_zero()).to_string(),
        _ if label.starts_with("address") || label.starts_with("contract ") => {
            Address::from_word(value.into()).to_string()
        }
        _ if label.starts_with("int") => I256::from_raw(word << spare).asr(spare).to_string(),
        _ if label.starts_with("bytes") || label.starts_with("function") => {
            hex(&value.to_be_bytes::<32>()[32 - size..][..bytes_in(label).min(size)])
        }
        _ if label.starts_with("uint") || label.starts_with("enum ") => value.to_string(),
        // A user-defined value type whose source is missing may be signed, or not a number at all.
        _ if value.bit(8 * size - 1) || value.bit_len() > 128 => format!("{value:#x}"),
        _ => value.to_string(),
    }
}

fn show_key(kind: Option<&Type>, key: &[u8]) -> String {
    match (kind, <[u8; 32]>::try_from(key)) {
        (Some(kind), _) if kind.label == "string" => format!("{:?}", String::from_utf8_lossy(key)),
        (Some(kind), _) if kind.label == "bytes" => hex(key),
        (Some(kind), _) if kind.encoding == VYPER_BYTES => format!("hashed to {}", hex(key)),
        (Some(kind), Ok(word)) if kind.label.starts_with("bytes") => {
            hex(&word[..bytes_in(&kind.label)])
        }
        (Some(kind), Ok(word)) => show_value(kind, U256::from_be_bytes(word)),
        _ => hex(key),
    }
}
