//! The report of an EVM call, as text.

use std::io::{self, Write};

use alloy_primitives::{B256, Log, U256, hex, utils::format_ether};
use pila_evm::{AccountChange, GasUsed};
use pila_sdk::report::{DecodedLog, EvmDetails, EvmReport, Reason};

use super::{Stream, grouped};

pub(super) fn text(report: &EvmReport, out: &mut Stream) -> io::Result<()> {
    let mut line = |label: &str, text: &str| writeln!(out, "{label:<9} {text}");
    let sandbox = match &report.details {
        EvmDetails::Sandbox(details) => Some(details),
        EvmDetails::Chain { .. } => None,
    };
    if let Some((address, gas)) = sandbox.and_then(|it| it.deployment) {
        line("Deployed", &format!("{address}, for {} gas", grouped(gas)))?;
    } else if let Some(address) = report.deployed() {
        line("Deployed", &address.to_string())?;
    }

    let during =
        if sandbox.is_some_and(|it| it.is_failed_deployment) { " during deployment" } else { "" };
    let cause = match &report.revert_reason {
        Some(Reason::Message(message)) => format!(": {message:?}"),
        _ => report.error().map(|error| format!(": {error}")).unwrap_or_default(),
    };
    line("Outcome", &format!("{}{during}{cause}", report.outcome.status()))?;
    let output = report.outcome.output();
    if let Some(values) = &report.returned {
        line("Returned", values)?;
    } else if !output.is_empty() && report.revert_reason.is_none() {
        line("Output", &raw_output(&output))?;
    }
    for DecodedLog { log, text } in &report.logs {
        let event = text.clone().unwrap_or_else(|| raw_log(log));
        let is_own = report.contract == Some(log.address);
        line("Event", &if is_own { event } else { format!("{event} from {}", log.address) })?;
    }

    if let Some(failure) = &report.failure {
        failure.stack_trace.iter().try_for_each(|frame| line("At", frame))?;
        failure.last_events.iter().try_for_each(|event| line("Undone", event))?;
    }
    if let Some(details) = sandbox {
        details.stack_trace.iter().try_for_each(|frame| line("At", frame))?;
        for (at, call) in details.call_tree.iter().enumerate() {
            line(if at == 0 { "Calls" } else { "" }, call)?;
        }
        for change in &details.execution.changes {
            for (label, text) in describe_change(change) {
                line(label, &format!("{} {text}", change.address))?;
            }
        }
        line("Gas", &describe_gas(details.execution.gas, details.has_state_gas))?;
        line("Fee", &amount(details.execution.fee))?;
    }
    if let Some(receipt) = report.receipt() {
        line("Gas", &grouped(receipt.gas_used.to()))?;
        line("Fee", &amount(receipt.fee()))?;
        line(
            "Mined",
            &format!("in block {}, as {}", receipt.block_number, receipt.transaction_hash),
        )?;
    }
    Ok(())
}

fn describe_change(change: &AccountChange) -> Vec<(&'static str, String)> {
    let before = change.before.unwrap_or_default();
    let after = change.after.unwrap_or_default();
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

fn describe_gas(gas: GasUsed, has_state_gas: bool) -> String {
    let [total, intrinsic, execution, refund, floor] =
        [gas.total(), gas.intrinsic, gas.execution, gas.refund, gas.floor].map(grouped);
    let state =
        if has_state_gas { format!(" + state {}", grouped(gas.state)) } else { String::new() };
    let floor = match gas.floor {
        0 => String::new(),
        _ if gas.floor > gas.spent() - gas.refund => {
            format!(", raised to the calldata floor {floor}")
        }
        _ => format!("; calldata floor {floor}"),
    };
    format!(
        "{total} (intrinsic {intrinsic} + execution {execution}{state} - refund {refund}{floor})"
    )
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
