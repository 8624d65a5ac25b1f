//! Putting libraries' addresses in place of the placeholders that solc leaves for them.

use std::collections::BTreeMap;

use alloy_primitives::{Address, hex, keccak256};
use anyhow::{Result, bail};

/// A placeholder is as long as an address.
const PLACEHOLDER_LEN: usize = 40;

/// Each placeholder, with its library's name if that is among `names`, and the places where it stands.
fn placeholders<'a>(
    text: &'a str,
    names: impl Iterator<Item = &'a String>,
) -> Vec<(&'a str, &'a str, Vec<usize>)> {
    let mut placeholders = BTreeMap::new();
    let mut rest = text;
    while let Some(placeholder) = rest
        .find("__")
        .and_then(|at| rest[at..].get(..PLACEHOLDER_LEN).map(|placeholder| (at, placeholder)))
    {
        let (at, placeholder) = placeholder;
        placeholders.entry(placeholder).or_insert_with(Vec::new).push(text.len() - rest.len() + at);
        rest = &rest[at + PLACEHOLDER_LEN..];
    }
    let by_hash: BTreeMap<String, &str> =
        names.map(|name| (hash_of(name), name.as_str())).collect();
    let named = |(placeholder, places): (&'a str, _)| {
        // Before solc 0.5 the placeholder held the name itself, and since then its hash.
        let inside = placeholder.trim_matches('_');
        (placeholder, by_hash.get(inside).copied().unwrap_or(inside), places)
    };
    placeholders.into_iter().map(named).collect()
}

/// The libraries that the code needs, and `links` lacks.
pub(super) fn missing(text: &str, names: &[String], links: &[(String, Address)]) -> Vec<String> {
    let needed = placeholders(text, names.iter()).into_iter().map(|(_, name, _)| name.to_owned());
    needed.filter(|name| !links.iter().any(|(given, _)| is_named(name, given))).collect()
}

/// `names` are those of the libraries that the code's file mentions, as `path:Name`.
pub(crate) fn link(text: &str, names: &[String], links: &[(String, Address)]) -> Result<String> {
    let placeholders = placeholders(text, names.iter().chain(links.iter().map(|(name, _)| name)));
    let mut linked = text.to_owned();
    for (placeholder, name, places) in &placeholders {
        let is_nameless = name.starts_with('$');
        let address = match (links.iter().rev().find(|(given, _)| is_named(name, given)), links) {
            (Some((_, address)), _) => address,
            (None, [(_, only)]) if is_nameless && placeholders.len() == 1 => only,
            _ if is_nameless => bail!(
                "it needs a library's address in place of {placeholder}; pass --link PATH:NAME=ADDRESS, \
                 with the path as solc saw it"
            ),
            _ => bail!("it needs the library {name}; pass --link {}=ADDRESS", short_name(name)),
        };
        let digits = hex::encode(address);
        places.iter().for_each(|&at| linked.replace_range(at..at + PLACEHOLDER_LEN, &digits));
    }
    Ok(linked)
}

/// The hex with the zero address in place of every library's placeholder.
pub(super) fn blank(text: &str) -> String {
    let mut blank = text.to_owned();
    let mut from = 0;
    while let Some(at) = blank[from..]
        .find("__")
        .map(|at| from + at)
        .filter(|&at| blank.is_char_boundary(at + PLACEHOLDER_LEN))
    {
        from = at + PLACEHOLDER_LEN;
        blank.replace_range(at..from, &"0".repeat(PLACEHOLDER_LEN));
    }
    blank
}

fn hash_of(name: &str) -> String {
    format!("${}$", hex::encode(&keccak256(name)[..17]))
}

pub(super) fn short_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

/// Whether `given` is `name`, with all of its path, the end of it, or none.
pub(super) fn is_named(name: &str, given: &str) -> bool {
    let ends_with = |before: &str| before.is_empty() || before.ends_with([':', '/', '\\']);
    name.strip_suffix(given).is_some_and(ends_with)
        || name.trim_matches('$') == given.trim_matches(['_', '$'])
}
