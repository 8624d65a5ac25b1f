//! Parity's `vmTrace`: each instruction with its effects, and the frame that it starts. It is written as
//! it runs, so memory does not grow with the trace.

use std::{fmt::Arguments, io, io::Write};

use alloy_primitives::{Bytes, U256};
use pila_evm::{Call, Evm, Execution, Halt, Outcome, Step, Tracer, Transaction, opcode, opcode::*};
use serde_json::json;

use super::{Result, opcode_name};
use crate::State;

/// Runs a transaction, and writes its `vmTrace` as JSON.
pub fn write_vm_trace(
    evm: &mut Evm<State>,
    tx: &Transaction,
    out: &mut dyn Write,
) -> Result<Execution> {
    let mut tracer = VmTracer { frames: Vec::new(), result: Ok(()), out: io::BufWriter::new(out) };
    let execution = evm.trace(tx, &mut tracer)?;
    tracer.result?;
    tracer.out.flush()?;
    Ok(execution)
}

struct VmTracer<W> {
    frames: Vec<Frame>,
    result: io::Result<()>,
    out: W,
}

#[derive(Default)]
struct Frame {
    code: Bytes,
    /// The instruction whose object is open. Its effects show only at the frame's next step.
    last: Option<Instruction>,
}

struct Instruction {
    gas_left: u64,
    pushes: usize,
    /// The offset and the length of the memory that it writes.
    written: Option<(usize, usize)>,
    /// The key and the value that it stores.
    stored: Option<(U256, U256)>,
    has_sub: bool,
    has_halted: bool,
}

fn written_memory(step: &Step<'_>) -> Option<(usize, usize)> {
    let (offset, length) = match (step.opcode, step.stack) {
        (MSTORE, [.., offset]) => (offset, 32),
        (MSTORE8, [.., offset]) => (offset, 1),
        (CALLDATACOPY | CODECOPY | RETURNDATACOPY | MCOPY, [.., length, _, offset])
        | (EXTCODECOPY, [.., length, _, offset, _])
        | (CALL | CALLCODE, [.., length, offset, _, _, _, _, _])
        | (DELEGATECALL | STATICCALL, [.., length, offset, _, _, _, _]) => {
            (offset, length.saturating_to())
        }
        _ => return None,
    };
    (length > 0).then(|| (offset.saturating_to(), length))
}

impl<W: Write> VmTracer<W> {
    /// After a failure, the run goes on to its end with nothing written.
    fn write(&mut self, text: Arguments<'_>) {
        if self.result.is_ok() {
            self.result = self.out.write_fmt(text);
        }
    }

    fn last(&mut self) -> Option<&mut Instruction> {
        self.frames.last_mut()?.last.as_mut()
    }

    /// Ends the object of the frame's last instruction, and returns whether there was one.
    fn close(&mut self, next: Option<&Step<'_>>) -> bool {
        let last = self.frames.last_mut().and_then(|frame| frame.last.take());
        let Some(last) = last.filter(|_| self.result.is_ok()) else { return false };
        let stack = next.map_or(&[][..], |next| next.stack);
        let memory = last.written.zip(next).and_then(|((offset, length), next)| {
            let data = Bytes::copy_from_slice(next.memory.get(offset..)?.get(..length)?);
            Some(json!({ "off": offset, "data": data }))
        });
        let effects = (!last.has_halted).then(|| {
            json!({
                "used": next.map_or(last.gas_left, |next| next.gas_left),
                "push": stack[stack.len().saturating_sub(last.pushes)..],
                "mem": memory,
                "store": last.stored.map(|(key, value)| json!({ "key": key, "val": value })),
            })
        });
        let sub = if last.has_sub { "" } else { r#","sub":null"# };
        self.write(format_args!(r#"{sub},"ex":{}}}"#, json!(effects)));
        true
    }
}

impl<W: Write> Tracer for VmTracer<W> {
    fn enter(&mut self, _: &Call<'_>) {
        if let Some(caller) = self.last() {
            caller.has_sub = true;
            self.write(format_args!(r#","sub":"#));
        }
        self.frames.push(Frame::default());
        self.write(format_args!(r#"{{"ops":["#));
    }

    fn step(&mut self, step: &Step<'_>) {
        let separator = if self.close(Some(step)) { "," } else { "" };
        let Some(frame) = self.frames.last_mut().filter(|_| self.result.is_ok()) else { return };
        if frame.code.is_empty() {
            frame.code = Bytes::copy_from_slice(step.code);
        }
        frame.last = Some(Instruction {
            gas_left: step.gas_left,
            pushes: opcode::info(step.opcode).map_or(0, |row| row.outputs),
            written: written_memory(step),
            stored: match (step.opcode, step.stack) {
                (SSTORE, [.., value, key]) => Some((*key, *value)),
                _ => None,
            },
            has_sub: false,
            has_halted: false,
        });
        let name = opcode_name(step.opcode);
        self.write(format_args!(r#"{separator}{{"pc":{},"op":"{name}""#, step.pc));
    }

    fn step_end(&mut self, cost: u64, halt: Option<&Halt>) {
        if let Some(last) = self.last() {
            last.gas_left = last.gas_left.saturating_sub(cost);
            last.has_halted = halt.is_some();
            self.write(format_args!(r#","cost":{cost}"#));
        }
    }

    fn exit(&mut self, _: &Outcome, _gas_used: u64) {
        self.close(None);
        let code = self.frames.pop().unwrap_or_default().code;
        self.write(format_args!(r#"],"code":"{code}"}}"#));
    }
}
