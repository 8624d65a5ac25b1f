//! Vyper's storage layouts. They give each type only as source text, which is parsed here.

use std::collections::HashMap;

use alloy_primitives::U256;
use serde_json::Value;

use super::{
    Layout, MAX_ENTRIES, MAX_NESTING, Member, Type, VYPER_ARRAY, VYPER_BYTES, VYPER_MAPPING,
};

const WORD: &str = "bytes32";

impl Layout {
    /// Parses Vyper's `layout`. It does not list the members of structs, so those are shown as raw
    /// words.
    pub fn from_vyper(json: &Value) -> Self {
        let mut storage = Vec::new();
        let mut types = HashMap::new();
        let mut pending = vec![(String::new(), &json["storage_layout"])];
        while let Some((label, entry)) = pending.pop() {
            let (Some(slot), Some(kind)) = (entry["slot"].as_u64(), entry["type"].as_str()) else {
                // A module's variables are under its name.
                let inner = entry.as_object().into_iter().flatten();
                pending.extend(inner.map(|(name, it)| (format!("{label}.{name}"), it)));
                continue;
            };
            let mut kind = kind.to_owned();
            if let (None, Some(count)) = (add(&mut types, &kind, 0), entry["n_slots"].as_u64()) {
                let members = (count > 1).then(|| words(&mut types, count));
                let label = kind.clone();
                let number_of_bytes = U256::from(32);
                // The same type has no known size inside a map, so this entry needs a key of its
                // own.
                kind += " of known size";
                types.insert(
                    kind.clone(),
                    Type { label, number_of_bytes, members, ..Type::default() },
                );
            }
            let label = label.trim_start_matches('.').to_owned();
            storage.push(Member { label, offset: 0, slot: U256::from(slot), kind });
        }
        storage.sort_by_key(|it| it.slot);
        Self { storage, types: Some(types) }
    }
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
