//! State variables by name, from a compiler's storage layout.

use std::collections::HashMap;

use alloy_primitives::{Address, I256, U256, keccak256};
use serde::Deserialize;
use serde_json::Value;

use super::{Preimages, watcher::storage_key};
use crate::{Row, text::hex};

/// Of a mapping or an array, so many entries are shown; of a contract, so many values.
const MAX_ENTRIES: usize = 64;
const MAX_VISITS: usize = 2_000;
const MAX_NESTING: usize = 12;
const MAX_TEXT_SIZE: usize = 256;

/// Where a contract keeps its state variables.
#[derive(Debug, Default, Deserialize)]
pub struct Layout {
    storage: Vec<Member>,
    /// Null where there are no variables.
    types: Option<HashMap<String, Type>>,
}

#[derive(Debug, Deserialize)]
struct Member {
    label: String,
    offset: usize,
    slot: U256,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Type {
    encoding: String,
    label: String,
    number_of_bytes: U256,
    key: String,
    value: String,
    base: Option<String>,
    members: Option<Vec<Member>>,
}

const VYPER_MAPPING: &str = "hash_map";

impl Layout {
    /// solc's `storageLayout`.
    pub fn from_solc(json: &Value) -> Result<Self, serde_json::Error> {
        Self::deserialize(json)
    }

    /// Vyper's `layout`. Only words, and maps of words, have a form that it tells.
    pub fn from_vyper(json: &Value) -> Self {
        let (mut storage, mut types) = (Vec::new(), HashMap::new());
        for (name, variable) in json["storage_layout"].as_object().into_iter().flatten() {
            let (Some(slot), Some(kind)) = (variable["slot"].as_u64(), variable["type"].as_str())
            else {
                continue;
            };
            let word = |label: &str| Type {
                label: label.to_owned(),
                number_of_bytes: U256::from(32),
                ..Type::default()
            };
            let mut rest = kind;
            for _ in 0..MAX_NESTING {
                let inner = rest
                    .strip_prefix("HashMap[")
                    .and_then(|it| it.strip_suffix(']')?.split_once(", "));
                let Some((key, value)) = inner else { break };
                types.insert(key.to_owned(), word(key));
                types.insert(
                    rest.to_owned(),
                    Type {
                        encoding: VYPER_MAPPING.into(),
                        key: key.into(),
                        value: value.into(),
                        ..word(rest)
                    },
                );
                rest = value;
            }
            if !rest.contains('[') && variable["n_slots"].as_u64().unwrap_or(1) == 1 {
                types.insert(rest.to_owned(), word(rest));
                storage.push(Member {
                    label: name.clone(),
                    offset: 0,
                    slot: U256::from(slot),
                    kind: kind.to_owned(),
                });
            }
        }
        storage.sort_by_key(|it| it.slot);
        Self { storage, types: Some(types) }
    }

    /// `read` gives a slot as it was when the transaction began and as it is, if that is known.
    pub(super) fn rows(
        &self,
        address: Address,
        preimages: &Preimages,
        read: &mut dyn FnMut(U256) -> Option<[U256; 2]>,
    ) -> Vec<Row> {
        let Some(types) = &self.types else { return Vec::new() };
        let mut reader = Reader { types, address, preimages, read, rows: Vec::new(), visits: 0 };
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
}

/// Where the contents of an array or a long string start.
fn data_of(slot: U256) -> U256 {
    keccak256(slot.to_be_bytes::<32>()).into()
}

impl Reader<'_> {
    fn visit(&mut self, name: String, kind: &str, (slot, offset): (U256, usize), nesting: usize) {
        // Plain variables are shown however much the collections before them hold.
        self.visits += 1;
        let has_room = nesting == 0 || (self.visits < MAX_VISITS && nesting < MAX_NESTING);
        let Some(kind) = self.types.get(kind).filter(|_| has_room) else { return };
        match (kind.encoding.as_str(), &kind.base, &kind.members) {
            (encoding @ ("mapping" | VYPER_MAPPING), ..) => {
                let (count, key_type) = (self.rows.len(), self.types.get(&kind.key));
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
            ("bytes", ..) => {
                self.leaf(name, kind, slot, |this, head, time| this.text(kind, slot, head, time))
            }
            ("dynamic_array", Some(base), _) => {
                self.leaf(format!("{name}.length"), kind, slot, |_, length, _| length.to_string());
                let length = (self.read)(slot).unwrap_or_default()[1];
                self.items(&name, base, data_of(slot), length, nesting);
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

    /// `show` is given the slot's word, and 0 for the start of the transaction or 1 for now.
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
        let [was, now] = [0, 1].map(|time| Row::new(&name, show(self, words[time], time)));
        let slot = Some(const_hex::encode(storage_key(self.address, slot)));
        self.rows.push(Row {
            was: (was != now).then_some(was.value),
            slot,
            ..now.with_detail(&kind.label)
        });
    }

    /// A short one shares its slot with twice its length; a long one has twice its length and 1 there.
    fn text(&mut self, kind: &Type, slot: U256, head: U256, time: usize) -> String {
        let is_long = head.bit(0);
        let length = if is_long {
            (head >> 1_usize).saturating_to()
        } else {
            usize::from(head.byte(0) / 2).min(31)
        };
        let shown = length.min(MAX_TEXT_SIZE);
        let mut word = |index: usize| match is_long {
            true => {
                (self.read)(data_of(slot).wrapping_add(U256::from(index))).map(|words| words[time])
            }
            false => Some(head),
        };
        let words = (0..shown.div_ceil(32)).map_while(&mut word);
        let bytes: Vec<u8> = words.flat_map(|word| word.to_be_bytes::<32>()).take(shown).collect();
        let text = if kind.label == "string" {
            format!("{:?}", String::from_utf8_lossy(&bytes))
        } else {
            hex(&bytes)
        };
        if bytes.len() < length { format!("{text}… ({length} bytes)") } else { text }
    }
}

/// Of the value in the low bytes of `word`.
fn show_value(kind: &Type, word: U256) -> String {
    let size = kind.number_of_bytes.saturating_to::<usize>().clamp(1, 32);
    let (spare, label) = (256 - 8 * size, kind.label.as_str());
    let value = word << spare >> spare;
    match label {
        "bool" => (!value.is_zero()).to_string(),
        _ if label.starts_with("address") || label.starts_with("contract ") => {
            Address::from_word(value.into()).to_string()
        }
        _ if label.starts_with("int") => I256::from_raw(word << spare).asr(spare).to_string(),
        _ if label.starts_with("bytes") || label.starts_with("function") => {
            hex(&value.to_be_bytes::<32>()[32 - size..])
        }
        _ => value.to_string(),
    }
}

fn show_key(kind: Option<&Type>, key: &[u8]) -> String {
    match (kind, <[u8; 32]>::try_from(key)) {
        (Some(kind), _) if kind.label == "string" => format!("{:?}", String::from_utf8_lossy(key)),
        (Some(kind), _) if kind.label == "bytes" => hex(key),
        (Some(kind), Ok(word)) if kind.label.starts_with("bytes") => {
            hex(&word[..kind.number_of_bytes.saturating_to::<usize>().min(32)])
        }
        (Some(kind), Ok(word)) => show_value(kind, U256::from_be_bytes(word)),
        _ => hex(key),
    }
}
