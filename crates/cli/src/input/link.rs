//! Putting libraries' addresses in place of the marks that solc leaves for them.

use std::collections::BTreeMap;

use alloy_primitives::{Address, hex, keccak256};
use anyhow::{Result, bail};

/// A mark is as long as an address.
const MARK_LEN: usize = 40;

/// `names` are those of the libraries that the code's file speaks of, as `path:Name`.
pub(super) fn link(text: &str, names: &[String], links: &[(String, Address)]) -> Result<String> {
    let mut marks = BTreeMap::new();
    let mut rest = text;
    while let Some(mark) =
        rest.find("__").and_then(|at| rest[at..].get(..MARK_LEN).map(|mark| (at, mark)))
    {
        let (at, mark) = mark;
        marks.entry(mark).or_insert_with(Vec::new).push(text.len() - rest.len() + at);
        rest = &rest[at + MARK_LEN..];
    }
    let all_names = names.iter().chain(links.iter().map(|(name, _)| name));
    let by_hash: BTreeMap<String, &str> =
        all_names.map(|name| (hash_of(name), name.as_str())).collect();

    let mut linked = text.to_owned();
    for (mark, places) in &marks {
        // Before solc 0.5 the mark held the name itself, and since then its hash.
        let inside = mark.trim_matches('_');
        let name = by_hash.get(inside).copied().unwrap_or(inside);
        let is_nameless = name.starts_with('$');
        let address = match (links.iter().rev().find(|(given, _)| is_named(name, given)), links) {
            (Some((_, address)), _) => address,
            (None, [(_, only)]) if is_nameless && marks.len() == 1 => only,
            _ if is_nameless => bail!(
                "it needs a library's address in place of {mark}; pass --link PATH:NAME=ADDRESS, \
                 with the path as solc saw it"
            ),
            _ => bail!("it needs the library {name}; pass --link {}=ADDRESS", short_name(name)),
        };
        let digits = hex::encode(address);
        places.iter().for_each(|&at| linked.replace_range(at..at + MARK_LEN, &digits));
    }
    Ok(linked)
}

/// With zeros for all libraries' addresses.
pub(super) fn blank(text: &str) -> String {
    let mut blank = text.to_owned();
    let mut from = 0;
    while let Some(at) = blank[from..]
        .find("__")
        .map(|at| from + at)
        .filter(|&at| blank.is_char_boundary(at + MARK_LEN))
    {
        from = at + MARK_LEN;
        blank.replace_range(at..from, &"0".repeat(MARK_LEN));
    }
    blank
}

fn hash_of(name: &str) -> String {
    format!("${}$", hex::encode(&keccak256(name)[..17]))
}

fn short_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

/// Whether `given` is `name`, with all of its path, the end of it, or none.
pub(super) fn is_named(name: &str, given: &str) -> bool {
    let ends_with = |before: &str| before.is_empty() || before.ends_with([':', '/', '\\']);
    name.strip_suffix(given).is_some_and(ends_with)
        || name.trim_matches('$') == given.trim_matches(['_', '$'])
}
