//! The forms in which tools give an ABI.

use std::path::Path;

use alloy_json_abi::{AbiItem, JsonAbi};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use pila_ethereum::parse;
use serde_json::Value;

use crate::files::read_text;

/// Where each tool keeps the ABI: an artifact; solc's metadata; Etherscan's replies to `getsourcecode` and to `getabi`.
const PLACES: [&str; 4] = ["/abi", "/output/abi", "/result/0/ABI", "/result"];

/// Reads an ABI from a file: JSON in any form that [`from_json`] takes, or a signature on each line.
pub fn read(path: &Path) -> Result<JsonAbi> {
    let text = read_text(path)?;
    let read = || match text.trim_start().chars().next() {
        None => bail!("it is empty"),
        Some('[' | '{' | '"') => {
            from_json(&serde_json::from_str(&text).context("it is not valid JSON")?)
        }
        Some(_) => from_signatures(text.split(['\r', '\n'])),
    };
    read().with_context(|| path.display().to_string())
}

/// Reads an ABI from a list of items or of signatures, or from an artifact, solc's metadata or Etherscan's reply
/// that has one. The list may be a string of JSON, as old solc and Etherscan write it.
pub fn from_json(value: &Value) -> Result<JsonAbi> {
    let abi = PLACES.iter().find_map(|place| value.pointer(place)).unwrap_or(value);
    if let Some(items) = abi.as_array().filter(|items| items.iter().all(Value::is_string)) {
        return from_signatures(items.iter().filter_map(Value::as_str));
    }
    let text = abi.as_str().map_or_else(|| abi.to_string(), String::from);
    let is_message = value.get("result").is_some() && !text.trim_start().starts_with('[');
    ensure!(!is_message, "it holds no ABI, only the reply {text:?}");
    let abi: JsonAbi = serde_json::from_str(&text).context("its ABI is malformed")?;
    parse::check_array_dimensions(&serde_json::to_string(&abi)?).context("its ABI")?;
    Ok(abi)
}

/// Reads what ethers calls a human-readable ABI. A signature with no keyword is a function's.
fn from_signatures<'a>(lines: impl Iterator<Item = &'a str>) -> Result<JsonAbi> {
    let mut items = Vec::new();
    for line in lines {
        let code = line.split("//").next().unwrap_or_default();
        // Text copied from a web page has no-break spaces.
        let words = code.trim_end().trim_end_matches([';', ',']).split_whitespace();
        // Solidity's source has words that an ABI leaves out.
        let is_in_abi = |word: &&str| !["virtual", "override", "nonpayable"].contains(word);
        let line = words.filter(is_in_abi).join(" ");
        let line = line.replace("address payable ", "address ");
        let line = line.as_str();
        let keyword = line.split([' ', '(']).next().unwrap_or_default();
        if line.is_empty() || line.starts_with('#') || ["fallback", "receive"].contains(&keyword) {
            continue;
        }
        parse::check_array_dimensions(line)?;
        let has_keyword = ["function", "event", "error", "constructor"].contains(&keyword);
        let plain = with_full_type_names(&without_field_names(line));
        let signature = format!("{}{plain}", if has_keyword { "" } else { "function " });
        items.push(AbiItem::parse(&signature).ok().with_context(|| {
            format!("{line:?} is not a signature such as 'function transfer(address to, uint256 amount)'")
        })?);
    }
    Ok(items.into_iter().collect())
}

/// ethers and viem name the fields of a struct, as in `f((uint a, bool b) x)`, and alloy refuses those names.
fn without_field_names(signature: &str) -> String {
    const MARKS: [char; 3] = ['(', ')', ','];
    let mut plain = String::new();
    let mut depth = 0_usize;
    for piece in signature.split_inclusive(MARKS) {
        let (mut text, mark) = piece.split_at(piece.trim_end_matches(MARKS).len());
        if depth > 1 {
            // After an inner struct, only its dimensions are left of the type.
            let field = if plain.ends_with(')') { text } else { text.trim_start() };
            text = field.split(' ').next().unwrap_or_default();
        }
        plain.extend([text, mark]);
        depth = (depth + usize::from(mark == "(")).saturating_sub(usize::from(mark == ")"));
    }
    plain
}

/// Selectors are hashes of the full names, so `uint` must become `uint256`.
fn with_full_type_names(signature: &str) -> String {
    let is_mark = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '$');
    let complete = |piece: &str| match piece.trim_end_matches(is_mark) {
        name @ ("uint" | "int") => format!("{name}256{}", &piece[name.len()..]),
        _ => piece.to_owned(),
    };
    signature.split_inclusive(is_mark).map(complete).collect()
}
