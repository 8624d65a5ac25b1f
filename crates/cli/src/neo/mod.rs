//! What the commands share for Neo: arguments, scripts, and reports.

pub(crate) mod accounts;
mod arguments;
pub(crate) mod effects;
mod faults;
mod fresh;
pub(crate) mod invocation;
pub(crate) mod items;
pub(crate) mod report;
mod trace;

use alloy_primitives::utils::parse_units;
use anyhow::{Context, Result};
pub(crate) use fresh::{run, session};
use pila_neo_format::Dialect;
use pila_neovm::{DATOSHI_PER_GAS, Inspect, Machine, Script, State, legacy, n3};

pub(crate) const DEFAULT_GAS: u64 = 100 * DATOSHI_PER_GAS;

/// An amount of GAS, in datoshi.
pub(crate) fn parse_gas(text: &str) -> Result<u64> {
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

/// For holding items that were made elsewhere.
pub(crate) fn empty_n3_machine() -> n3::Vm {
    n3::Vm::new(n3::Rules::default(), 0)
}

/// Whether a script gets through its first steps. Not by GAS: on Legacy, long stretches can be free.
fn starts_well(dialect: Dialect, script: Script) -> bool {
    const STEPS: usize = 10_000;
    run_bare(dialect, script, DEFAULT_GAS, Some(STEPS)).state() != State::Faulted
}

/// Runs a script as the entry context, with the latest rules: for so many `steps`, or to its end.
pub(crate) fn run_bare(
    dialect: Dialect,
    script: Script,
    gas_limit: u64,
    steps: Option<usize>,
) -> Box<dyn Inspect> {
    fn advance<H>(vm: &mut impl Machine<H>, mut host: H, steps: Option<usize>) {
        match steps {
            Some(steps) => (0..steps).for_each(|_| _ = vm.step_into(&mut host)),
            None => _ = vm.run(&mut host),
        }
    }
    match dialect {
        Dialect::N3 => {
            let mut vm = Box::new(n3::Vm::new(n3::Rules::default(), gas_limit));
            vm.load(script);
            advance(&mut *vm, n3::NoServices, steps);
            vm
        }
        Dialect::Legacy => {
            let mut vm = Box::new(legacy::Vm::new(gas_limit));
            vm.load(script);
            advance(&mut *vm, legacy::BasicHost::default(), steps);
            vm
        }
    }
}
