//! `--trace`: a line for each step, as a table on standard output or as JSON on standard error.

use std::io::{self, Write};

use alloy_primitives::{Bytes, hex};
use anyhow::Result;
use pila_ethereum::{
    tracers::{Eip3155, LineFormat, opcode_name, write_words},
    trie::state_root,
};
use pila_evm::{Evm, Execution, Fork, Halt, Step, Transaction, asm, opcode::DeepStackOp};
use pila_neo::{Steppable, display, stack_json::BoundedWriter};
use pila_neovm::{Inspect, Item, State};
use pila_sdk::{
    RunTracer,
    neo::{instruction_at, show_gas},
};
use serde_json::json;

use super::{Stream, printable};

/// The most items that a line of a table shows from the top of a stack.
const SHOWN_ITEMS: usize = 16;

/// About the most characters for one of NeoVM's items.
const ITEM_WIDTH: usize = 48;

pub(crate) struct Printer<'a> {
    out: ExitWhenClosed<'a>,
    as_json: bool,
}

/// Ends the process once its reader has gone, as `head` does. The trace is what the user asked for, so
/// there is no use in running on.
struct ExitWhenClosed<'a>(&'a mut Stream);

impl Write for ExitWhenClosed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.0.write(bytes);
        if self.0.is_closed {
            std::process::exit(0);
        }
        written
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl<'a> Printer<'a> {
    pub(crate) fn new(out: &'a mut Stream, as_json: bool) -> Self {
        Self { out: ExitWhenClosed(out), as_json }
    }
}

impl RunTracer for Printer<'_> {
    fn trace_evm(&mut self, evm: &mut Evm, tx: &Transaction, fork: Fork) -> Result<Execution> {
        let out = &mut self.out;
        if !self.as_json {
            let width = tx.gas_limit.to_string().len();
            writeln!(
                out,
                "depth    pc  {:<18} {:>width$}    cost  stack before, top last",
                "opcode", "gas"
            )?;
            let execution = Table { gas_width: width }.trace(evm, tx, out)??;
            writeln!(out)?;
            return Ok(execution);
        }
        let execution =
            Eip3155 { memory: false, stack: true, return_data: true }.trace(evm, tx, out)??;
        let mut summary = json!({
            "stateRoot": state_root(&evm.database, &execution.changes),
            "output": Bytes::copy_from_slice(execution.output()),
            "gasUsed": format!("{:#x}", execution.gas_used()),
            "pass": execution.is_success(),
            "fork": fork.to_string(),
        });
        if let Some(error) = Eip3155::error(&execution.outcome) {
            summary["error"] = error.into();
        }
        writeln!(out, "{summary}")?;
        out.flush()?;
        Ok(execution)
    }

    fn trace_neo(&mut self, invocation: &mut dyn Steppable) -> Result<()> {
        trace_neo(invocation, self.as_json, &mut self.out)
    }
}

struct Table {
    gas_width: usize,
}

impl LineFormat for Table {
    fn step(
        &self,
        step: &Step<'_>,
        before_cost: &mut Vec<u8>,
        after_cost: &mut Vec<u8>,
    ) -> io::Result<()> {
        let rest = step.code.get(step.pc..).unwrap_or_default();
        let name = opcode_name(step.opcode);
        let immediate =
            asm::instructions(rest).next().map_or(&[][..], |instruction| instruction.immediate);
        let instruction = match (DeepStackOp::at(rest, 0), immediate) {
            (Some(op), _) => op.to_string(),
            (_, []) => name,
            (_, [a, b, c, _, _, _, ..]) => format!("{name} 0x{}…", hex::encode([*a, *b, *c])),
            _ => format!("{name} 0x{}", hex::encode(immediate)),
        };
        let width = self.gas_width;
        write!(
            before_cost,
            "{:>5} {:>5}  {instruction:<18} {:>width$}",
            step.depth + 1,
            step.pc,
            step.gas_left
        )?;
        let (hidden, shown) = step.stack.split_at(step.stack.len().saturating_sub(SHOWN_ITEMS));
        write!(after_cost, "  [")?;
        if !hidden.is_empty() {
            write!(after_cost, "({} more) ", hidden.len())?;
        }
        write_words(after_cost, shown, " ", "")?;
        write!(after_cost, "]")
    }

    fn cost(&self, cost: u64, out: &mut impl Write) -> io::Result<()> {
        write!(out, " {cost:>7}")
    }

    fn state_gas(&self, change: i64, out: &mut impl Write) -> io::Result<()> {
        write!(out, "  state gas {change:+}")
    }

    fn end(&self, halt: Option<&Halt>, out: &mut impl Write) -> io::Result<()> {
        match halt {
            Some(halt) => writeln!(out, "  <- {halt}"),
            None => writeln!(out),
        }
    }
}

fn trace_neo(running: &mut dyn Steppable, as_json: bool, stream: &mut impl Write) -> Result<()> {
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
        let depth = vm.depth();
        let position = context.position;
        let instruction = instruction_at(vm.dialect(), &context);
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
            let mut writer = BoundedWriter::for_trace(vm.heap(), vm.dialect());
            write!(
                stream,
                r#"{{"depth":{depth},"position":{position},"instruction":{},"#,
                json!(instruction)
            )?;
            write!(
                stream,
                r#""gasconsumed":"{}","stack":{}"#,
                vm.gas_consumed(),
                writer.list(stack)
            )?;
            for (name, items) in others {
                write!(stream, r#","{name}":{}"#, writer.list(items))?;
            }
            writeln!(stream, "}}")?;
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
