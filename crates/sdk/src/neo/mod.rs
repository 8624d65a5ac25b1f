//! What runs on both of Neo's chains share: amounts of GAS, accounts, arguments and scripts.

pub mod accounts;
pub(crate) mod arguments;
pub(crate) mod scripts;

use alloy_primitives::utils::parse_units;
use anyhow::{Context, Result};
use pila_neo::{StepHook, Steppable};
use pila_neo_format::{Dialect, asm};
use pila_neovm::{ContextView, DATOSHI_PER_GAS};

pub(crate) const DEFAULT_GAS: u64 = 100 * DATOSHI_PER_GAS;

/// Reads an amount of GAS, such as `100` or `0.5`, and returns it in datoshi.
pub fn parse_gas(text: &str) -> Result<u64> {
    let digits = text.trim().replace('_', "");
    let is_exact = digits
        .split_once('.')
        .is_none_or(|(_, decimals)| decimals.trim_end_matches('0').len() <= 8);
    let is_number = digits.contains(|c: char| c.is_ascii_digit())
        && digits.chars().all(|c| c.is_ascii_digit() || c == '.');
    let amount = parse_units(&digits, 8)
        .ok()
        .filter(|_| is_exact && is_number)
        .map(|amount| amount.get_absolute().saturating_to());
    amount.with_context(|| {
        format!("{text:?} is not an amount of GAS, such as 100 or 0.5, with at most 8 decimals")
    })
}

/// Datoshi as an amount of GAS, such as `0.5`.
pub fn show_gas(datoshi: u64) -> String {
    pila_debug::Vm::N3.amount(datoshi)
}

/// The instruction at a context's position, as text that fits in a line.
pub fn instruction_at(dialect: Dialect, context: &ContextView<'_>) -> String {
    match dialect.decode(context.script, context.position) {
        Ok(instruction) if instruction.operand.len() > 64 => {
            format!("{} ({} bytes)", instruction.row.name, instruction.operand.len())
        }
        Ok(instruction) => asm::show(dialect, &instruction),
        Err(_) => format!("DATA {:#04x}", context.script[context.position]),
    }
}

/// Returns the machine of an invocation before its first step, and leaves that invocation unfinished.
/// `invoke` runs the invocation with the step hook that it is given.
pub(crate) fn capture_start(
    invoke: impl FnOnce(StepHook<'_>) -> Result<()>,
) -> Result<Option<Box<dyn Steppable>>> {
    let mut start = None;
    invoke(&mut |running: &mut dyn Steppable| {
        start = Some(running.fork());
        running.abandon();
    })?;
    Ok(start)
}
