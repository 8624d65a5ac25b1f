//! The stacks after each instruction, written step by step.

use std::io::Write;

use anyhow::Result;
use pila_neo::{Steppable, display};
use pila_neovm::{Inspect, Item, State};
use serde_json::json;

use super::{faults::instruction_at, items::JsonWriter, report::show_gas};
use crate::output::{self, Stream, printable};

/// A line shows so many items from the top of a stack, each about so wide.
const SHOWN_ITEMS: usize = 16;
const ITEM_WIDTH: usize = 48;

pub(super) fn run(running: &mut dyn Steppable, as_json: bool, out: &mut Stream) -> Result<()> {
    let mut stderr = output::stderr();
    let stream = if as_json { &mut stderr } else { out };
    if !as_json {
        writeln!(
            stream,
            "depth    at  {:<28} {:<11} stack after, top last",
            "instruction", "GAS so far"
        )?;
    }
    while let vm = running.machine()
        && let (State::Running, Some(context)) =
            (vm.state(), vm.context(vm.depth().wrapping_sub(1)))
    {
        let (depth, position, instruction) =
            (vm.depth(), context.position, instruction_at(vm.dialect(), &context));
        running.step();
        let vm = running.machine();
        let after = vm.context(vm.depth().wrapping_sub(1));
        let stack = after.map_or(vm.results(), |context| context.stack);
        let others = after.map(|it| {
            [
                ("alt", it.alt_stack),
                ("arguments", it.arguments),
                ("locals", it.locals),
                ("statics", it.statics),
            ]
        });
        let others = others.into_iter().flatten().filter(|(_, items)| !items.is_empty());
        if as_json {
            let mut writer = JsonWriter::for_trace(vm);
            let gas = vm.gas_consumed().to_string();
            let mut line = json!({ "depth": depth, "position": position, "instruction": instruction, "gasconsumed": gas });
            line["stack"] = writer.list(stack);
            others.for_each(|(name, items)| line[name] = writer.list(items));
            writeln!(stream, "{line}")?;
        } else {
            let others: String =
                others.map(|(name, items)| format!("  {name} {}", show(vm, items))).collect();
            let fault = vm
                .fault()
                .map(|fault| format!("  <- {}", printable(&fault.to_string())))
                .unwrap_or_default();
            let gas = show_gas(vm.gas_consumed());
            writeln!(
                stream,
                "{depth:>5} {position:>5}  {instruction:<28} {gas:<11} {}{others}{fault}",
                show(vm, stack)
            )?;
        }
        stream.end_trace_if_closed();
    }
    if !as_json {
        writeln!(stream)?;
    }
    Ok(stream.flush()?)
}

fn show(vm: &dyn Inspect, stack: &[Item]) -> String {
    let (hidden, shown) = stack.split_at(stack.len().saturating_sub(SHOWN_ITEMS));
    let more = (!hidden.is_empty()).then(|| format!("({} more)", hidden.len()));
    let texts: Vec<_> = more
        .into_iter()
        .chain(shown.iter().map(|&item| display::item(vm.heap(), item, ITEM_WIDTH)))
        .collect();
    format!("[{}]", texts.join(" "))
}
