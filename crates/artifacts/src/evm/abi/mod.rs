//! Solidity's ABI as text: reading an ABI, encoding typed arguments, and describing results.

mod decode;
mod encode;

use std::path::Path;

use alloy_json_abi::JsonAbi;
use anyhow::{Context, Result};
pub use decode::{Reason, describe_log, describe_output, revert_reason};
pub(crate) use decode::{declared_event, describe_call, standard_event};
pub use encode::{call_data, encode_constructor};
use pila_ethereum::parse;
use serde_json::Value;

use crate::files::read_text;

/// Reads an ABI from a file, in any form that [`from_json`] takes.
pub fn read(path: &Path) -> Result<JsonAbi> {
    let text = read_text(path)?;
    let read = || from_json(&serde_json::from_str(&text).context("it is not valid JSON")?);
    read().with_context(|| path.display().to_string())
}

/// Reads an ABI from a list of items, an artifact that has one, or either as a string of JSON, as old solc wrote it.
pub fn from_json(value: &Value) -> Result<JsonAbi> {
    let abi = value.get("abi").unwrap_or(value);
    let text = abi.as_str().map_or_else(|| abi.to_string(), String::from);
    let abi: JsonAbi = serde_json::from_str(&text).context("its ABI is malformed")?;
    parse::check_array_dimensions(&serde_json::to_string(&abi)?).context("its ABI")?;
    Ok(abi)
}
