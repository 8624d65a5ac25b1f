//! What runs on both of Neo's chains share: amounts of GAS, accounts, arguments and scripts.

pub mod accounts;
pub(crate) mod arguments;
pub(crate) mod scripts;
pub(crate) mod values;

use anyhow::{Context, Result};
use pila_ethereum::parse;
use pila_neo::{StepHook, Steppable};
use pila_neo_format::{Dialect, asm};
use pila_neovm::{ContextView, DATOSHI_PER_GAS};

pub use values::{BadArgument, NeoValue};

pub(crate) const DEFAULT_GAS: u64 = 100 * DATOSHI_PER_GAS;

/// Reads an amount of GAS, such as `100` or `0.5`, and returns it in datoshi.
pub fn parse_gas(text: &str) -> Result<u64> {
    let amount = parse::scaled(text, 8).filter(|(sign, _)| sign.is_positive());
    let amount = amount.map(|(_, datoshi)| datoshi.saturating_to());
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
