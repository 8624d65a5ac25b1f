//! A transaction's result, for a person or as JSON.

use std::io::{self, Write};

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::{Address, B256};
use anyhow::Result;
use pila_evm::{AccountChange, Execution, GasUsed, Outcome};
use serde_json::{Value, json};

use crate::{
    Status,
    decoding::{Decoder, amount},
    output::{self, Stream, grouped},
};

pub(super) struct Report<'a> {
    pub function: Option<&'a Function>,
    /// The address and the gas of a deployment that came first.
    pub deployment: Option<(Address, u64)>,
    /// The transaction is a deployment, which failed.
    pub is_deployment: bool,
    pub hint: Option<&'static str>,
    pub details: Details,
}

/// What follows from the contracts' ABIs and sources.
pub(super) struct Details {
    /// An ABI with the errors that it may revert with.
    pub errors: Option<JsonAbi>,
    /// Each log as text, where its emitter's ABI is known.
    pub events: Vec<Option<String>>,
    /// Labels and texts: where it failed, and its calls.
    pub outline: Vec<(&'static str, String)>,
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

    fn decoder(&self) -> Decoder<'_> {
        Decoder {
            abi: self.details.errors.as_ref(),
            events: &self.details.events,
            function: self.function,
            contract: self.deployment.map(|(address, _)| address),
        }
    }

    fn text(&self, execution: &Execution, out: &mut Stream) -> io::Result<()> {
        let mut line = |label: &str, text: &str| writeln!(out, "{label:<9} {text}");
        if let Some((address, gas)) = self.deployment {
            line("Deployed", &format!("{address}, for {} gas", grouped(gas)))?;
        }
        let during = if self.is_deployment { " during deployment" } else { "" };
        for (label, text) in
            self.decoder().lines(&(&execution.outcome).into(), during, &execution.logs)
        {
            line(label, &text)?;
        }
        self.details.outline.iter().try_for_each(|(label, text)| line(label, text))?;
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
        let deployment = match self.deployment {
            Some((address, gas)) => json!({ "address": address, "gasUsed": gas }),
            None if self.is_deployment => {
                json!({ "address": null, "gasUsed": execution.gas_used() })
            }
            None => Value::Null,
        };
        let more = json!({
            "pc": if let Outcome::Halted { pc, .. } = outcome { *pc } else { None },
            "gasUsed": execution.gas_used(),
            "gas": { "intrinsic": intrinsic, "execution": executed, "refund": refund, "floor": floor },
            "fee": execution.fee,
            "changes": execution.changes.iter().map(change_as_json).collect::<Vec<_>>(),
            "deployment": deployment,
            "hint": self.hint,
        });
        self.decoder().json(&outcome.into(), &execution.logs, more)
    }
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
