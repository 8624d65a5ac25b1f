//! What an EVM call came to, decoded with its contract's ABI.

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::{Address, B256, Bytes, Log, U256, hex, utils::format_ether};
use pila_evm::Outcome;
use serde_json::{Value, json};

use crate::abi::{self, Reason};

/// How a call ended. Another node tells the cause of a halt only in words.
pub(crate) enum Ending {
    Returned(Bytes),
    Reverted(Bytes),
    Halted(String),
}

impl From<&Outcome> for Ending {
    fn from(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Returned(output) => Self::Returned(output.clone()),
            Outcome::Reverted(output) => Self::Reverted(output.clone()),
            Outcome::Halted { halt, pc: Some(pc) } => Self::Halted(format!("{halt}, at pc {pc}")),
            Outcome::Halted { halt, pc: None } => Self::Halted(halt.to_string()),
        }
    }
}

impl Ending {
    fn status(&self) -> &'static str {
        match self {
            Self::Returned(_) => "success",
            Self::Reverted(_) => "revert",
            Self::Halted(_) => "halt",
        }
    }

    fn output(&self) -> Bytes {
        match self {
            Self::Returned(output) | Self::Reverted(output) => output.clone(),
            Self::Halted(_) => Bytes::new(),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Decoder<'a> {
    /// For the reason of a revert.
    pub abi: Option<&'a JsonAbi>,
    /// Each log as text, where its emitter's ABI is known.
    pub events: &'a [Option<String>],
    pub function: Option<&'a Function>,
    /// Its events are shown without their address.
    pub contract: Option<Address>,
}

impl Decoder<'_> {
    /// Why it failed. `quote` makes a contract's own words fit where they are going.
    fn error(&self, ending: &Ending, quote: impl Fn(String) -> String) -> Option<String> {
        Some(match ending {
            Ending::Returned(_) => return None,
            Ending::Halted(cause) => cause.clone(),
            Ending::Reverted(data) => {
                match (abi::revert_reason(self.abi, data), data.first_chunk::<4>()) {
                    (Some(Reason::Message(message)), _) => quote(message),
                    (Some(Reason::Described(text)), _) => text,
                    (None, Some(selector)) if data.len() % 32 == 4 => {
                        format!("custom error 0x{}", hex::encode(selector))
                    }
                    (None, _) => "no reason given".to_owned(),
                }
            }
        })
    }

    fn returned(&self, ending: &Ending) -> Option<String> {
        let Ending::Returned(output) = ending else { return None };
        abi::describe_output(self.function?, output)
    }

    /// Labels and texts. `during` follows the status.
    pub(crate) fn lines(
        &self,
        ending: &Ending,
        during: &str,
        logs: &[Log],
    ) -> Vec<(&'static str, String)> {
        let error = self.error(ending, |message| format!("{message:?}"));
        let cause = error.map(|error| format!(": {error}")).unwrap_or_default();
        let mut lines = vec![("Outcome", format!("{}{during}{cause}", ending.status()))];

        let output = ending.output();
        let is_explained = matches!(ending, Ending::Reverted(data) if abi::revert_reason(self.abi, data).is_some());
        match self.returned(ending) {
            Some(values) => lines.push(("Returned", values)),
            None if output.is_empty() || is_explained => {}
            None => lines.push(("Output", raw_output(&output))),
        }
        for (log, event) in logs.iter().zip(self.events) {
            let event = event.clone().unwrap_or_else(|| raw_log(log));
            let is_own = self.contract == Some(log.address);
            lines.push((
                "Event",
                if is_own { event } else { format!("{event} from {}", log.address) },
            ));
        }
        lines
    }

    /// The fields of the object `more`, and those that every result has.
    pub(crate) fn json(&self, ending: &Ending, logs: &[Log], mut more: Value) -> Value {
        let log = |(log, event): (&Log, _)| {
            json!({
                "address": log.address,
                "topics": log.topics(),
                "data": log.data.data,
                "event": event,
            })
        };
        more["status"] = json!(ending.status());
        more["output"] = json!(ending.output());
        more["returned"] = json!(self.returned(ending));
        more["error"] = json!(self.error(ending, |message| message));
        more["logs"] = logs.iter().zip(self.events).map(log).collect();
        more
    }
}

/// A single word that could be a count or an amount is shown in decimal too.
fn raw_output(output: &[u8]) -> String {
    let number = B256::try_from(output)
        .ok()
        .and_then(|word| u128::try_from(U256::from_be_bytes(word.0)).ok());
    format!(
        "0x{}{}",
        hex::encode(output),
        number.map(|number| format!(" ({number})")).unwrap_or_default()
    )
}

fn raw_log(log: &Log) -> String {
    let topics: Vec<_> = log.topics().iter().map(B256::to_string).collect();
    format!("topics [{}], data {}", topics.join(", "), log.data.data)
}

pub(crate) fn amount(wei: U256) -> String {
    if wei < U256::from(1_000_000_000) {
        return format!("{wei} wei");
    }
    format!("{wei} wei ({} ether)", format_ether(wei).trim_end_matches('0').trim_end_matches('.'))
}
