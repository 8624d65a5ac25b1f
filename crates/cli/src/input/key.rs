//! A private key, from a flag or a file. No error repeats any of it.

use alloy_primitives::B256;
use anyhow::{Context, Result, ensure};

use super::{hex, read_text};
use crate::cli::chain::KeyArg;

/// No more fit the script of an N3 witness.
const MOST_KEYS: usize = 29;

/// The text, and where it came from. A file goes before the environment's key.
fn text(arg: &KeyArg) -> Result<Option<(String, String)>> {
    let Some(path) = &arg.key_file else {
        return Ok(arg.private_key.clone().map(|text| (text, "--private-key".to_owned())));
    };
    // What was given as the path may be the key itself.
    ensure!(path.is_file(), "--key-file names no file");
    let (text, name) = (read_text(path)?, path.display().to_string());
    ensure!(
        !text.trim_start().starts_with('{'),
        "{name} is a wallet; pila takes the key itself, exported from it"
    );
    Ok(Some((text, name)))
}

pub(crate) fn for_ethereum(arg: &KeyArg) -> Result<Option<pila_node::Key>> {
    let parse =
        |text: &str| pila_node::Key::new(B256::try_from(&hex::decode(text).ok()?[..]).ok()?);
    text(arg)?
        .map(|(text, name)| {
            parse(&text).with_context(|| format!("{name} is not a key of 64 hex digits"))
        })
        .transpose()
}

/// One key, or several with a line each.
pub(crate) fn for_neo(arg: &KeyArg) -> Result<Vec<pila_neo::Key>> {
    let parse = |text: &str| {
        pila_neo::Key::from_wif(hex::unquoted(text.trim()))
            .or_else(|| pila_neo::Key::new(&hex::decode(text).ok()?))
    };
    let Some((text, name)) = text(arg)? else { return Ok(Vec::new()) };
    let lines = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty());
    let keys = parse(&text).map(|key| vec![key]).or_else(|| lines.map(parse).collect());
    let keys = keys.filter(|keys| !keys.is_empty());
    let keys = keys.with_context(|| format!("{name} is not a key, as WIF or as 64 hex digits"))?;
    ensure!(keys.len() <= MOST_KEYS, "{name} has more than {MOST_KEYS} keys");
    Ok(keys)
}
