//! An invocation's result, for a person or as JSON.

use std::{io::Write, sync::Arc};

use alloy_primitives::{U256, utils::format_units};
use anyhow::Result;
use pila_neo_format::{Dialect, asm, debug_info::DebugInfo};
use pila_neovm::{ContextView, Fault, Inspect, State, legacy::BasicHost};
use serde_json::{Value, json};

use super::{
    invocation::Invocation,
    items::{self, JsonWriter},
};
use crate::{
    Status,
    cli::RunArgs,
    input::{self, script::Program},
    output::{self, Stream, grouped, printable},
};

/// Of calls, notifications and logs, the text shows so many each.
const SHOWN: usize = 32;
const ITEM_WIDTH: usize = 2_000;

pub(super) struct Report<'a> {
    pub args: &'a RunArgs,
    pub program: &'a Program,
    pub invocation: Invocation,
    /// For its notifications and logs.
    pub host: BasicHost,
}

pub(super) fn show_gas(datoshi: u64) -> String {
    let gas = format_units(U256::from(datoshi), 8).unwrap_or_default();
    gas.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// The instruction at a context's position, in a line's length at most.
pub(super) fn instruction_at(dialect: Dialect, context: &ContextView<'_>) -> String {
    match dialect.decode(context.script, context.position) {
        Ok(instruction) if instruction.operand.len() > 64 => {
            format!("{} ({} bytes)", instruction.row.name, instruction.operand.len())
        }
        Ok(instruction) => asm::show(dialect, &instruction),
        Err(_) => format!("DATA {:#04x}", context.script[context.position]),
    }
}

/// The cause, the instruction and its position.
fn exception(vm: &dyn Inspect) -> Option<String> {
    let context = vm.context(vm.depth().wrapping_sub(1));
    let place = context.map(|context| {
        format!(", at {} ({})", context.position, instruction_at(vm.dialect(), &context))
    });
    Some(format!("{}{}", vm.fault()?, place.unwrap_or_default()))
}

impl Report<'_> {
    pub(super) fn print(&self, vm: &dyn Inspect, out: &mut Stream) -> Result<Status> {
        let hint = self.arguments_hint(vm).or_else(|| self.machine_hint(vm));
        if self.args.json {
            writeln!(out, "{}", self.json(vm, hint.as_deref()))?;
        } else {
            self.text(vm, out)?;
        }
        out.flush()?;
        if let Some(hint) = hint.filter(|_| !self.args.json) {
            output::remark("hint", &hint);
        }
        Ok(if vm.state() == State::Halted { Status::Success } else { Status::Failure })
    }

    /// A compiled contract that was run bare has found no arguments.
    fn arguments_hint(&self, vm: &dyn Inspect) -> Option<String> {
        vm.fault().filter(|fault| matches!(fault, Fault::StackUnderflow))?;
        let is_bare = self.args.call.is_none() && self.args.args.is_empty();
        let advice = match input::dialect_of_file(self.program.path.as_ref().filter(|_| is_bare)?)?
        {
            Dialect::N3 => "put NAME.manifest.json beside NAME.nef, and name a method with --call",
            Dialect::Legacy => {
                "give its entry point's arguments, or a function's after --call NAME"
            }
        };
        Some(format!("the contract may want arguments: {advice}"))
    }

    /// A script that faults here may be the other machine's: if it reads well only there, or runs there.
    fn machine_hint(&self, vm: &dyn Inspect) -> Option<String> {
        vm.fault().filter(|fault| !matches!(fault, Fault::OutOfGas) || vm.steps() < 4)?;
        let (other, flag) = if vm.dialect() == Dialect::N3 {
            (Dialect::Legacy, "legacy")
        } else {
            (Dialect::N3, "n3")
        };
        let script = &self.program.script;

        let is_others = match (vm.dialect().is_well_formed(script), other.is_well_formed(script)) {
            (false, true) => true,
            (true, false) => false,
            _ => {
                !matches!(vm.fault(), Some(Fault::Host(_) | Fault::Aborted(_)))
                    && super::starts_well(other, script.clone())
            }
        };
        is_others.then(|| format!("this may be a script for Neo {other}; try --vm {flag}"))
    }

    fn text(&self, vm: &dyn Inspect, out: &mut Stream) -> Result<()> {
        let mut line = |label: &str, text: &str| writeln!(out, "{label:<9} {}", printable(text));
        line(
            "Outcome",
            &exception(vm).map_or("HALT".to_owned(), |exception| format!("FAULT: {exception}")),
        )?;
        for (at, &item) in vm.results().iter().enumerate().rev() {
            let declared = self.invocation.return_type.filter(|_| at + 1 == vm.results().len());
            let text = declared
                .and_then(|kind| items::show_as(vm, item, kind))
                .unwrap_or_else(|| items::show(vm, item, ITEM_WIDTH));
            line(if at + 1 == vm.results().len() { "Result" } else { "  under" }, &text)?;
        }
        let calls = self.call_stack(vm);
        let notifications =
            self.host.notifications.iter().map(|it| {
                format!("{} from {}", items::show(vm, it.state, ITEM_WIDTH), it.contract)
            });
        let logs = self.host.logs.iter().map(|(_, message)| {
            format!("{:?}", message.chars().take(ITEM_WIDTH).collect::<String>())
        });
        let lists: [(&str, usize, &mut dyn Iterator<Item = String>); 3] = [
            ("Call", calls.len(), &mut calls.into_iter()),
            ("Notify", notifications.len(), &mut { notifications }),
            ("Log", logs.len(), &mut { logs }),
        ];
        for (label, count, texts) in lists {
            texts.take(SHOWN).try_for_each(|text| line(label, &text))?;
            if count > SHOWN {
                line(label, &format!("… {} more", grouped((count - SHOWN) as u64)))?;
            }
        }
        let steps = if vm.steps() == 1 {
            "1 step".to_owned()
        } else {
            format!("{} steps", grouped(vm.steps()))
        };
        Ok(line("GAS", &format!("{}, in {steps}", show_gas(vm.gas_consumed())))?)
    }

    /// Innermost first. A caller is at the position that it would return to.
    fn call_stack(&self, vm: &dyn Inspect) -> Vec<String> {
        let info = (vm.depth() > 0).then(|| self.program.debug_info()).transpose().unwrap_or_else(
            |error| {
                output::remark("warning", &format!("{error:#}"));
                None
            },
        );
        let describe = |number: usize| {
            let context = vm.context(number)?;
            let is_caller = number + 1 < vm.depth();
            let place =
                format!("{} {}", if is_caller { "returns to" } else { "at" }, context.position);
            if !Arc::ptr_eq(context.script, &self.program.script) {
                return Some(format!("{place} in the calling script"));
            }
            let source = info.as_ref().and_then(|info| {
                source_of(info.as_ref()?, context.position.saturating_sub(is_caller.into()))
            });
            Some(place + &source.unwrap_or_default())
        };
        (0..vm.depth()).rev().filter_map(describe).collect()
    }

    fn json(&self, vm: &dyn Inspect, hint: Option<&str>) -> Value {
        const PER_ENTRY: usize = 96;
        let mut writer = JsonWriter::new(vm);
        let stack = writer.list(vm.results());
        let notifications = self.host.notifications.iter().map_while(|it| {
            writer
                .spend(PER_ENTRY)
                .then(|| json!({ "contract": it.contract, "state": writer.item(it.state) }))
        });
        let notifications: Vec<_> = notifications.collect();
        let logs = self
            .host
            .logs
            .iter()
            .take_while(|(_, message)| writer.spend(PER_ENTRY + 6 * message.len()));
        let logs: Vec<_> = logs
            .map(|(contract, message)| json!({ "contract": contract, "message": message }))
            .collect();
        let omitted = self.host.dropped + self.host.notifications.len() + self.host.logs.len()
            - notifications.len()
            - logs.len();
        json!({
            "state": if vm.state() == State::Halted { "HALT" } else { "FAULT" },
            "gasconsumed": vm.gas_consumed().to_string(),
            "exception": exception(vm),
            "notifications": notifications,
            "stack": stack,
            "steps": vm.steps(),
            "callstack": self.call_stack(vm),
            "logs": logs,
            "omitted": omitted,
            "hint": hint,
        })
    }
}

/// The method, and the file and line.
fn source_of(info: &DebugInfo, position: usize) -> Option<String> {
    let method = info.method_at(position)?;
    let point = method
        .sequence_points
        .iter()
        .filter(|point| point.position <= position)
        .max_by_key(|point| point.position);
    let line = point.and_then(|point| {
        Some(format!(" ({}:{})", info.documents.get(point.document)?, point.start.0))
    });
    Some(format!(
        " in {}{}",
        method.name.trim_start_matches(',').replace(',', "."),
        line.unwrap_or_default()
    ))
}
