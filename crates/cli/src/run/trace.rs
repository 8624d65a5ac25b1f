//! Traces, written step by step so that their length takes no memory.

use std::io::{self, Write};

use alloy_primitives::{Bytes, U256, hex};
use anyhow::Result;
use pila_evm::{
    Database, Evm, Execution, Fork, Halt, Outcome, Step, Tracer, Transaction, asm, opcode,
};
use serde_json::json;

use crate::{
    output::{self, Stream},
    statetest::state_root,
};

/// The table shows so many items from the top of the stack.
const SHOWN_ITEMS: usize = 16;

/// A step's cost is known only after it, so its line is made in two parts that go around that.
struct LineTracer<'a, F> {
    stream: &'a mut Stream,
    format: F,
    before_cost: Vec<u8>,
    after_cost: Vec<u8>,
    error: Option<io::Error>,
}

trait Format {
    fn step(
        &self,
        step: &Step<'_>,
        before_cost: &mut Vec<u8>,
        after_cost: &mut Vec<u8>,
    ) -> io::Result<()>;
    fn cost(&self, cost: u64, stream: &mut Stream) -> io::Result<()>;
    fn end(&self, halt: Option<&Halt>, stream: &mut Stream) -> io::Result<()>;
}

impl<F: Format> Tracer for LineTracer<'_, F> {
    fn step(&mut self, step: &Step<'_>) {
        self.before_cost.clear();
        self.after_cost.clear();
        if self.error.is_none() {
            self.error = self.format.step(step, &mut self.before_cost, &mut self.after_cost).err();
        }
    }

    fn step_end(&mut self, cost: u64, halt: Option<&Halt>) {
        let mut write = || {
            self.stream.write_all(&self.before_cost)?;
            self.format.cost(cost, self.stream)?;
            self.stream.write_all(&self.after_cost)?;
            self.format.end(halt, self.stream)
        };
        if self.error.is_none() {
            self.error = write().err();
        }
        self.stream.end_trace_if_closed();
    }
}

fn trace<F: Format>(
    evm: &mut Evm<impl Database>,
    tx: &Transaction,
    format: F,
    stream: &mut Stream,
) -> Result<Execution> {
    let mut tracer =
        LineTracer { stream, format, before_cost: Vec::new(), after_cost: Vec::new(), error: None };
    let execution = evm.trace(tx, &mut tracer)?;
    tracer.error.map_or(Ok(execution), |error| Err(error.into()))
}

fn name(opcode: u8) -> String {
    opcode::info(opcode).map_or_else(|| format!("{opcode:#04x}"), |row| row.name.to_owned())
}

struct Table {
    gas_width: usize,
}

impl Format for Table {
    fn step(
        &self,
        step: &Step<'_>,
        before_cost: &mut Vec<u8>,
        after_cost: &mut Vec<u8>,
    ) -> io::Result<()> {
        let rest = step.code.get(step.pc..).unwrap_or_default();
        let immediate =
            asm::instructions(rest).next().map_or(&[][..], |instruction| instruction.immediate);
        let operand = match immediate {
            [] => String::new(),
            [a, b, c, _, _, _, ..] => format!(" 0x{}…", hex::encode([*a, *b, *c])),
            _ => format!(" 0x{}", hex::encode(immediate)),
        };
        let (instruction, width) = (name(step.opcode) + &operand, self.gas_width);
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
        write_list(after_cost, shown, " ", "")?;
        write!(after_cost, "]")
    }

    fn cost(&self, cost: u64, stream: &mut Stream) -> io::Result<()> {
        write!(stream, " {cost:>7}")
    }

    fn end(&self, halt: Option<&Halt>, stream: &mut Stream) -> io::Result<()> {
        match halt {
            Some(halt) => writeln!(stream, "  <- {halt}"),
            None => writeln!(stream),
        }
    }
}

fn write_list(line: &mut Vec<u8>, items: &[U256], separator: &str, quote: &str) -> io::Result<()> {
    let separators = std::iter::once("").chain(std::iter::repeat(separator));
    items
        .iter()
        .zip(separators)
        .try_for_each(|(item, before)| write!(line, "{before}{quote}{item:#x}{quote}"))
}

pub(super) fn as_table(evm: &mut Evm, tx: &Transaction, out: &mut Stream) -> Result<Execution> {
    let width = tx.gas_limit.to_string().len();
    writeln!(
        out,
        "depth    pc  {:<18} {:>width$}    cost  stack before, top last",
        "opcode", "gas"
    )?;
    let execution = trace(evm, tx, Table { gas_width: width }, out)?;
    writeln!(out)?;
    Ok(execution)
}

/// Which of a step's optional fields to write.
#[derive(Clone, Copy)]
pub(crate) struct Eip3155 {
    pub memory: bool,
    pub stack: bool,
    pub return_data: bool,
}

impl Eip3155 {
    /// Runs a transaction, and writes a line of JSON for each step.
    pub(crate) fn trace(
        self,
        evm: &mut Evm<impl Database>,
        tx: &Transaction,
        stream: &mut Stream,
    ) -> Result<Execution> {
        trace(evm, tx, self, stream)
    }
}

impl Format for Eip3155 {
    fn step(
        &self,
        step: &Step<'_>,
        before_cost: &mut Vec<u8>,
        after_cost: &mut Vec<u8>,
    ) -> io::Result<()> {
        let Step { pc, opcode, gas_left, refund, .. } = *step;
        write!(before_cost, r#"{{"pc":{pc},"op":{opcode},"gas":"{gas_left:#x}""#)?;
        if self.memory && !step.memory.is_empty() {
            write!(after_cost, r#","memory":"0x{}""#, hex::encode(step.memory))?;
        }
        write!(after_cost, r#","memSize":{},"stack":["#, step.memory.len())?;
        write_list(after_cost, if self.stack { step.stack } else { &[] }, ",", "\"")?;
        write!(after_cost, r#"],"depth":{}"#, step.depth + 1)?;
        if self.return_data {
            write!(after_cost, r#","returnData":"0x{}""#, hex::encode(step.return_data))?;
        }
        write!(after_cost, r#","refund":{refund},"opName":"{}""#, name(opcode))
    }

    fn cost(&self, cost: u64, stream: &mut Stream) -> io::Result<()> {
        write!(stream, r#","gasCost":"{cost:#x}""#)
    }

    fn end(&self, halt: Option<&Halt>, stream: &mut Stream) -> io::Result<()> {
        match halt {
            Some(halt) => writeln!(stream, r#","error":{}}}"#, json!(halt.to_string())),
            None => writeln!(stream, "}}"),
        }
    }
}

pub(super) fn as_json_lines(evm: &mut Evm, tx: &Transaction, fork: Fork) -> Result<Execution> {
    let mut stream = output::stderr();
    let execution =
        Eip3155 { memory: false, stack: true, return_data: true }.trace(evm, tx, &mut stream)?;
    let mut summary = json!({
        "stateRoot": state_root(&evm.database, &execution.changes),
        "output": Bytes::copy_from_slice(execution.output()),
        "gasUsed": format!("{:#x}", execution.gas_used()),
        "pass": execution.is_success(),
        "fork": fork.to_string(),
    });
    match &execution.outcome {
        Outcome::Returned(_) => {}
        Outcome::Reverted(_) => summary["error"] = json!("execution reverted"),
        Outcome::Halted { halt, .. } => summary["error"] = json!(halt.to_string()),
    }
    writeln!(stream, "{summary}")?;
    stream.flush()?;
    Ok(execution)
}
