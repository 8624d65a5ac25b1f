//! A transaction's result, for a person or as JSON.

use std::io::{self, Write};

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::{Address, B256, Bytes, Log, U256, hex, utils::format_ether};
use anyhow::Result;
use pila_evm::{AccountChange, Execution, GasUsed, Outcome};
use serde_json::{Value, json};

use crate::{
    Status,
    abi::{self, Reason},
    output::{self, Stream, grouped},
};

pub(super) struct Report<'a> {
    pub abi: Option<&'a JsonAbi>,
    pub function: Option<&'a Function>,
    /// The address and the gas of a deployment that came first.
    pub deployment: Option<(Address, u64)>,
    /// The transaction is a deployment, which failed.
    pub is_deployment: bool,
    pub hint: Option<&'static str>,
}

/// "success", "revert" or "halt".
fn status(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Returned(_) => "success",
        Outcome::Reverted(_) => "revert",
        Outcome::Halted { .. } => "halt",
    }
}

impl Report<'_> {
    pub(super) fn print(
        &self,
        execution: &Execution,
        as_json: bool,
        out: &mut Stream,
    ) -> Result<Status> {
        if as_json {
            writeln!(out, "{}", self.json(execution))?;
        } else {
            self.text(execution, out)?;
        }
        out.flush()?;
        // With --json, standard error may be carrying a trace.
        if let Some(hint) = self.hint.filter(|_| !as_json) {
            output::remark("hint", hint);
        }
        Ok(if execution.is_success() { Status::Success } else { Status::Failure })
    }

    /// Why it failed. `quote` makes a contract's own words fit where they are going.
    fn error(&self, outcome: &Outcome, quote: impl Fn(String) -> String) -> Option<String> {
        Some(match outcome {
            Outcome::Returned(_) => return None,
            Outcome::Halted { halt, pc: Some(pc) } => format!("{halt}, at pc {pc}"),
            Outcome::Halted { halt, pc: None } => halt.to_string(),
            Outcome::Reverted(data) => {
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

    fn returned(&self, outcome: &Outcome) -> Option<String> {
        abi::describe_output(self.function.filter(|_| outcome.is_success())?, outcome.output())
    }

    fn text(&self, execution: &Execution, out: &mut Stream) -> io::Result<()> {
        let mut line = |label: &str, text: &str| writeln!(out, "{label:<9} {text}");
        if let Some((address, gas)) = self.deployment {
            line("Deployed", &format!("{address}, for {} gas", grouped(gas)))?;
        }
        let outcome = &execution.outcome;
        let during = if self.is_deployment { " during deployment" } else { "" };
        let error = self.error(outcome, |message| format!("{message:?}"));
        let cause = error.map(|error| format!(": {error}")).unwrap_or_default();
        line("Outcome", &format!("{}{during}{cause}", status(outcome)))?;

        let output = outcome.output();
        let is_explained = matches!(outcome, Outcome::Reverted(data) if abi::revert_reason(self.abi, data).is_some());
        match self.returned(outcome) {
            Some(values) => line("Returned", &values)?,
            None if output.is_empty() || is_explained => {}
            None => line("Output", &raw_output(output))?,
        }
        for log in &execution.logs {
            let event = abi::describe_log(self.abi, log).unwrap_or_else(|| raw_log(log));
            let is_own = self.deployment.is_some_and(|(address, _)| address == log.address);
            line("Event", &if is_own { event } else { format!("{event} from {}", log.address) })?;
        }
        for change in &execution.changes {
            for (label, text) in describe_change(change) {
                line(label, &format!("{} {text}", change.address))?;
            }
        }
        line("Gas", &describe_gas(execution.gas))?;
        line("Fee", &amount(execution.fee))
    }

    fn json(&self, execution: &Execution) -> Value {
        let GasUsed { intrinsic, execution: executed, refund, floor } = execution.gas;
        let outcome = &execution.outcome;
        let log = |log: &Log| {
            json!({
                "address": log.address,
                "topics": log.topics(),
                "data": log.data.data,
                "event": abi::describe_log(self.abi, log),
            })
        };
        let deployment = match self.deployment {
            Some((address, gas)) => json!({ "address": address, "gasUsed": gas }),
            None if self.is_deployment => {
                json!({ "address": null, "gasUsed": execution.gas_used() })
            }
            None => Value::Null,
        };
        json!({
            "status": status(outcome),
            "output": Bytes::copy_from_slice(outcome.output()),
            "returned": self.returned(outcome),
            "error": self.error(outcome, |message| message),
            "pc": if let Outcome::Halted { pc, .. } = outcome { *pc } else { None },
            "gasUsed": execution.gas_used(),
            "gas": { "intrinsic": intrinsic, "execution": executed, "refund": refund, "floor": floor },
            "fee": execution.fee,
            "logs": execution.logs.iter().map(log).collect::<Vec<_>>(),
            "changes": execution.changes.iter().map(change_as_json).collect::<Vec<_>>(),
            "deployment": deployment,
            "hint": self.hint,
        })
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

fn amount(wei: U256) -> String {
    if wei < U256::from(1_000_000_000) {
        return format!("{wei} wei");
    }
    format!("{wei} wei ({} ether)", format_ether(wei).trim_end_matches('0').trim_end_matches('.'))
}

fn describe_change(change: &AccountChange) -> Vec<(&'static str, String)> {
    let (before, after) = (change.before.unwrap_or_default(), change.after.unwrap_or_default());
    let mut lines = Vec::new();
    if let Some(code) = &change.code {
        lines.push(("Code", format!("now has {} bytes", code.bytes().len())));
    }
    if change.after.is_none() {
        lines.push(("Removed", "with its code and storage".to_owned()));
    }
    if before.balance != after.balance {
        let sign = if after.balance > before.balance { '+' } else { '-' };
        lines
            .push(("Balance", format!("{sign}{}", amount(after.balance.abs_diff(before.balance)))));
    }
    let slots = change
        .storage
        .iter()
        .map(|slot| format!("[{:#x}] {:#x} -> {:#x}", slot.key, slot.before, slot.after));
    lines.extend(slots.map(|text| ("Storage", text)));
    lines
}

fn change_as_json(change: &AccountChange) -> Value {
    let (before, after) = (change.before.unwrap_or_default(), change.after.unwrap_or_default());
    let slots = change.storage.iter().map(|slot| {
        json!({ "slot": B256::from(slot.key), "before": B256::from(slot.before), "after": B256::from(slot.after) })
    });
    json!({
        "address": change.address,
        "removed": change.after.is_none(),
        "balance": { "before": before.balance, "after": after.balance },
        "nonce": { "before": before.nonce, "after": after.nonce },
        "code": change.code.as_ref().map(|code| code.bytes()),
        "storage": slots.collect::<Vec<_>>(),
    })
}

fn describe_gas(gas: GasUsed) -> String {
    let [total, intrinsic, execution, refund, floor] =
        [gas.total(), gas.intrinsic, gas.execution, gas.refund, gas.floor].map(grouped);
    let floor = match gas.floor {
        0 => String::new(),
        _ if gas.floor > gas.intrinsic + gas.execution - gas.refund => {
            format!(", raised to the calldata floor {floor}")
        }
        _ => format!("; calldata floor {floor}"),
    };
    format!("{total} (intrinsic {intrinsic} + execution {execution} - refund {refund}{floor})")
}
