//! Vyper's storage layouts. They give each type only as source text, which is parsed here.

use std::collections::HashMap;

use alloy_primitives::{Address, U256};
use serde_json::Value;

use super::{
    Layout, MAX_ENTRIES, MAX_NESTING, Member, Type, VYPER_ARRAY, VYPER_BYTES, VYPER_MAPPING,
};
use crate::{Row, evm::Preimages};

const WORD: &str = "bytes32";

/// The key in a layout's types of a struct whose members are the immutables.
const IMMUTABLES: &str = "(immutables)";

impl Layout {
    /// Parses Vyper's `layout`. It does not list the members of structs, so those are shown as raw
    /// words.
    pub fn from_vyper(json: &Value) -> Self {
        let mut types = HashMap::new();
        let storage = variables(&mut types, &json["storage_layout"], |it| {
            Some((it["slot"].as_u64()?, it["n_slots"].as_u64()))
        });
        let mut size = U256::ZERO;
        let members = variables(&mut types, &json["code_layout"], |it| {
            let (offset, length) = (it["offset"].as_u64()?, it["length"].as_u64()?);
            size = size.max(U256::from(offset) + U256::from(length));
            Some((offset / 32, Some(length / 32)))
        });
        let immutables = Type { number_of_bytes: size, members: Some(members), ..Type::default() };
        types.insert(IMMUTABLES.to_owned(), immutables);
        Self { storage, types: Some(types) }
    }

    /// One row for each immutable of a Vyper contract. They follow the compiled code, laid out as in storage;
    /// `appended` is that part of the deployed code.
    pub(in crate::evm) fn vyper_immutables(&self, appended: &[u8]) -> Vec<Row> {
        let immutables = self.types.as_ref().and_then(|types| types.get(IMMUTABLES));
        let Some(Type { members: Some(members), .. }) =
            immutables.filter(|it| it.number_of_bytes == U256::from(appended.len()))
        else {
            return Vec::new();
        };
        let layout = Self { storage: members.clone(), types: self.types.clone() };
        let rows = layout.rows(Address::ZERO, &Preimages::default(), &mut |index| {
            let word = appended.chunks(32).nth(index.saturating_to())?;
            Some([U256::from_be_slice(word); 2])
        });
        let mark =
            |row: Row| Row { slot: None, detail: format!("{} immutable", row.detail), ..row };
        rows.into_iter().map(mark).collect()
    }
}

/// The variables of one table of a layout. `place` gives an entry's first word, and its size in words if
/// the entry has that.
fn variables(
    types: &mut HashMap<String, Type>,
    table: &Value,
    mut place: impl FnMut(&Value) -> Option<(u64, Option<u64>)>,
) -> Vec<Member> {
    let mut found = Vec::new();
    let mut pending = vec![(String::new(), table)];
    while let Some((label, entry)) = pending.pop() {
        let (Some((slot, size)), Some(kind)) = (place(entry), entry["type"].as_str()) else {
            // A module's variables are under its name.
            let inner = entry.as_object().into_iter().flatten();
            pending.extend(inner.map(|(name, it)| (format!("{label}.{name}"), it)));
            continue;
        };
        let mut kind = kind.to_owned();
        if let (None, Some(count)) = (add(types, &kind, 0), size) {
            let members = (count > 1).then(|| words(types, count));
            let label = kind.clone();
            let number_of_bytes = U256::from(32);
            // The same type has no known size inside a map, so this entry needs a key of its own.
            kind += " of known size";
            types.insert(kind.clone(), Type { label, number_of_bytes, members, ..Type::default() });
        }
        let label = label.trim_start_matches('.').to_owned();
        found.push(Member { label, offset: 0, slot: U256::from(slot), kind });
    }
    found.sort_by_key(|it| it.slot);
    found
}

/// Adds a type with its parts, and gives its size in words if that is known.
fn add(types: &mut HashMap<String, Type>, text: &str, nesting: usize) -> Option<u64> {
    let mut kind = Type { label: text.to_owned(), ..Type::default() };
    let size = describe(&mut kind, &mut |part| {
        (nesting < MAX_NESTING).then(|| add(types, part, nesting + 1))?
    });
    if size.is_none() {
        let label = text.to_owned();
        let members = Some(words(types, 1));
        kind = Type { label, members, ..Type::default() };
    }
    kind.number_of_bytes = U256::from(size.unwrap_or(1)) * U256::from(32);
    types.insert(text.to_owned(), kind);
    size
}

fn words(types: &mut HashMap<String, Type>, count: u64) -> Vec<Member> {
    add(types, WORD, 0);
    let word = |index| Member {
        label: format!("(word {index})"),
        offset: 0,
        slot: U256::from(index),
        kind: WORD.to_owned(),
    };
    (0..count.min(MAX_ENTRIES as u64)).map(word).collect()
}

fn describe(kind: &mut Type, add: &mut dyn FnMut(&str) -> Option<u64>) -> Option<u64> {
    let text = kind.label.clone();
    let Some(open) = text.strip_suffix(']') else {
        let family = text.trim_end_matches(|c: char| c.is_ascii_digit());
        return ["uint", "int", "bytes", "bool", "address"].contains(&family).then_some(1);
    };
    let number = |digits: &str| digits.parse::<u64>().ok();
    match (open.rsplit_once('['), open.split_once('[')?) {
        (Some(("String" | "Bytes", size)), _) => {
            kind.encoding = VYPER_BYTES.into();
            Some(1 + number(size)?.div_ceil(32))
        }
        (Some((item, count)), _) if let Some(count) = number(count) => {
            kind.base = Some(item.into());
            add(item)?.checked_mul(count)
        }
        (_, ("HashMap", parts)) => {
            let (key, value) = parts.split_once(", ")?;
            (kind.encoding, kind.key, kind.value) =
                (VYPER_MAPPING.into(), key.into(), value.into());
            // A map is shown even where the sizes of its parts are unknown.
            _ = (add(key), add(value));
            Some(1)
        }
        (_, ("DynArray", parts)) => {
            let (item, count) = parts.rsplit_once(", ")?;
            kind.encoding = VYPER_ARRAY.into();
            kind.base = Some(item.into());
            add(item)?.checked_mul(number(count)?)?.checked_add(1)
        }
        _ => None,
    }
}
