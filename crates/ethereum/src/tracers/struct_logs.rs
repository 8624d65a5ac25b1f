//! geth's default tracer. Each step is written as it runs, so memory does not grow with the trace.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    io::Write,
};

use alloy_primitives::{Address, B256, U256, hex};
use pila_evm::{Evm, Execution, Halt, Step, Tracer, Transaction, opcode};
use serde_json::json;

use super::{
    Result, TraceOptions,
    lines::{StepStateGas, state_gas_field},
};
use crate::{State, messages};

pub(super) fn trace(
    evm: &mut Evm<State>,
    tx: &Transaction,
    options: &TraceOptions,
    out: &mut impl Write,
) -> Result<Execution> {
    out.write_all(br#"{"structLogs":["#)?;
    let mut steps = StructLogger {
        shows_stack: options.disable_stack != Some(true),
        shows_storage: options.disable_storage != Some(true),
        shows_memory: options.enable_memory.unwrap_or(options.disable_memory == Some(false)),
        shows_return_data: options.enable_return_data == Some(true),
        left: options.limit.filter(|&limit| limit > 0).unwrap_or(u64::MAX),
        is_open: false,
        awaits_cost: false,
        state_gas: StepStateGas::default(),
        loading: None,
        storage: HashMap::new(),
        result: Ok(()),
        out,
    };
    let execution = evm.trace(tx, &mut steps)?;
    steps.close(None);
    steps.result?;
    let gas = execution.gas_used();
    let failed = !execution.is_success();
    let output = hex::encode(execution.output());
    write!(out, r#"],"gas":{gas},"failed":{failed},"returnValue":"0x{output}"}}"#)?;
    Ok(execution)
}

struct StructLogger<'a, W> {
    shows_stack: bool,
    shows_storage: bool,
    shows_memory: bool,
    shows_return_data: bool,
    /// How many more steps may be written.
    left: u64,
    /// The last step's object lacks its closing brace.
    is_open: bool,
    awaits_cost: bool,
    state_gas: StepStateGas,
    /// The slot that the last step read, whose value the next step shows.
    loading: Option<(Address, U256)>,
    storage: HashMap<Address, BTreeMap<B256, B256>>,
    result: io::Result<()>,
    out: &'a mut W,
}

impl<W: Write> StructLogger<'_, W> {
    /// After a failure, the run goes on to its end with nothing written.
    fn attempt(&mut self, write: impl FnOnce(&mut Self) -> io::Result<()>) {
        if self.result.is_ok() {
            self.result = write(self);
        }
    }

    /// Ends the last step's object. `top` is the top of the stack after it.
    fn close(&mut self, top: Option<U256>) {
        if let Some(((address, key), value)) = self.loading.take().zip(top) {
            self.attempt(|steps| steps.write_storage(address, key, value));
        }
        if std::mem::take(&mut self.is_open) {
            self.attempt(|steps| steps.out.write_all(b"}"));
        }
    }

    fn write_storage(&mut self, address: Address, key: U256, value: U256) -> io::Result<()> {
        let seen = self.storage.entry(address).or_default();
        seen.insert(key.into(), value.into());
        self.out.write_all(br#","storage":"#)?;
        Ok(serde_json::to_writer(&mut self.out, seen)?)
    }

    fn write_step(&mut self, step: &Step<'_>, separator: &str) -> io::Result<()> {
        let Step { pc, gas_left, refund, .. } = *step;
        let depth = step.depth + 1;
        write!(self.out, r#"{separator}{{"pc":{pc},"gas":{gas_left},"depth":{depth},"op":"#)?;
        match opcode::info(step.opcode) {
            Some(row) => write!(self.out, r#""{}""#, row.name)?,
            None => write!(self.out, r#""opcode {:#x} not defined""#, step.opcode)?,
        }
        if refund > 0 {
            write!(self.out, r#","refund":{refund}"#)?;
        }
        if self.shows_stack {
            self.out.write_all(br#","stack":"#)?;
            serde_json::to_writer(&mut self.out, step.stack)?;
        }
        if self.shows_memory && !step.memory.is_empty() {
            let words: Vec<_> = step.memory.chunks(32).map(B256::right_padding_from).collect();
            self.out.write_all(br#","memory":"#)?;
            serde_json::to_writer(&mut self.out, &words)?;
        }
        if self.shows_return_data && !step.return_data.is_empty() {
            write!(self.out, r#","returnData":"0x{}""#, hex::encode(step.return_data))?;
        }
        match (step.opcode, step.stack) {
            (opcode::SLOAD, [.., key]) if self.shows_storage => {
                self.loading = Some((step.address, *key))
            }
            (opcode::SSTORE, [.., value, key]) if self.shows_storage => {
                self.write_storage(step.address, *key, *value)?;
            }
            _ => {}
        }
        Ok(())
    }
}

impl<W: Write> Tracer for StructLogger<'_, W> {
    fn step(&mut self, step: &Step<'_>) {
        self.state_gas.start_step();
        let separator = if self.is_open { "," } else { "" };
        self.close(step.stack.last().copied());
        if self.left > 0 {
            (self.left, self.is_open, self.awaits_cost) = (self.left - 1, true, true);
            self.attempt(|steps| steps.write_step(step, separator));
        }
    }

    fn state_gas(&mut self, total: u64) {
        self.state_gas.total = total;
    }

    fn step_end(&mut self, cost: u64, halt: Option<&Halt>) {
        if std::mem::take(&mut self.awaits_cost) {
            self.attempt(|steps| write!(steps.out, r#","gasCost":{cost}"#));
            if let Some((name, gas)) = self.state_gas.change().map(state_gas_field) {
                self.attempt(|steps| write!(steps.out, r#","{name}":{gas}"#));
            }
            if let Some(halt) = halt {
                self.loading = None;
                self.attempt(|steps| {
                    write!(steps.out, r#","error":{}"#, json!(messages::halt(halt)))
                });
            }
        }
    }
}
