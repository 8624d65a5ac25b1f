//! Failures and values as text. The wording is forge's, since tests and scripts match it.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Bytes, hex};
use alloy_sol_types::{Panic, Revert, SolError, SolValue, sol};
use itertools::Itertools;
use pila_artifacts::evm::abi;
use pila_evm::{Halt, Outcome, opcode};

use crate::contracts::Contracts;

sol! {
    /// What a cheatcode reverts with.
    error CheatcodeError(string message);
}

pub(crate) fn cheatcode_error(message: impl Into<String>) -> Bytes {
    CheatcodeError { message: message.into() }.abi_encode().into()
}

/// A value as Solidity's `vm.toString` and the messages of assertions give it.
pub(crate) fn plain(value: &DynSolValue) -> String {
    value_text(value, false)
}

/// Values with commas between them, and strings in quotes.
pub(crate) fn arguments(values: &[DynSolValue]) -> String {
    values.iter().map(|it| value_text(it, true)).join(", ")
}

fn value_text(value: &DynSolValue, quotes: bool) -> String {
    let list = |items: &[DynSolValue]| items.iter().map(|it| value_text(it, quotes)).join(", ");
    match value {
        DynSolValue::String(text) if !quotes => text.clone(),
        DynSolValue::Array(items) | DynSolValue::FixedArray(items) => format!("[{}]", list(items)),
        other => abi::show(other),
    }
}

/// Why a call failed.
pub(crate) fn of_outcome(outcome: &Outcome, contracts: &Contracts) -> String {
    let Outcome::Halted { halt, .. } = outcome else {
        return of_revert(outcome.output(), contracts);
    };
    let name = match halt {
        Halt::OutOfGas => "OutOfGas",
        Halt::InvalidOpcode(opcode::INVALID) => "InvalidFEOpcode",
        Halt::WriteInStaticCall => "StateChangeDuringStaticCall",
        other => &other.to_string(),
    };
    format!("EvmError: {name}")
}

/// The meaning of a revert's data.
pub(crate) fn of_revert(data: &[u8], contracts: &Contracts) -> String {
    let message = || Revert::abi_decode(data).map(|it| it.reason);
    if let Ok(text) = message().or_else(|_| CheatcodeError::abi_decode(data).map(|it| it.message)) {
        return text;
    } else if let Ok(panic) = Panic::abi_decode(data) {
        return panic.to_string();
    } else if data.is_empty() {
        return "EvmError: Revert".to_owned();
    } else if let Some((error, values)) = abi::custom_error(contracts.errors_and_events(), data) {
        return format!("{}({})", error.name, arguments(&values));
    }
    if let Some(text) =
        String::abi_decode(data).ok().filter(|it| !it.is_empty() && it.abi_encode() == data)
    {
        return text;
    }
    match (str::from_utf8(data), data.split_first_chunk::<4>()) {
        (Ok(text), _) if !text.contains(char::is_control) => text.to_owned(),
        (_, Some((selector, []))) => format!("custom error {}", hex::encode_prefixed(selector)),
        (_, Some((selector, rest))) => {
            format!("custom error {}: {}", hex::encode_prefixed(selector), hex::encode(rest))
        }
        (_, None) => hex::encode_prefixed(data),
    }
}

/// The text of `Error(string)` or of a cheatcode's error, which need not be UTF-8.
pub(crate) fn message_of(data: &[u8]) -> Option<Bytes> {
    let text =
        [Revert::SELECTOR, CheatcodeError::SELECTOR].iter().find_map(|it| data.strip_prefix(it))?;
    Bytes::abi_decode(text).ok()
}
