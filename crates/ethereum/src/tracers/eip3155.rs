//! The trace format of EIP-3155: one line of JSON for each step.

use std::io::{self, Write};

use alloy_primitives::hex;
use pila_evm::{Halt, Outcome, Step};
use serde_json::json;

use super::{LineFormat, lines::state_gas_field, opcode_name, write_words};

/// Which of a step's optional fields to write.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Eip3155 {
    pub memory: bool,
    pub stack: bool,
    pub return_data: bool,
}

impl LineFormat for Eip3155 {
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
        write_words(after_cost, if self.stack { step.stack } else { &[] }, ",", "\"")?;
        write!(after_cost, r#"],"depth":{}"#, step.depth + 1)?;
        if self.return_data {
            write!(after_cost, r#","returnData":"0x{}""#, hex::encode(step.return_data))?;
        }
        write!(after_cost, r#","refund":{refund},"opName":"{}""#, opcode_name(opcode))
    }

    fn cost(&self, cost: u64, out: &mut impl Write) -> io::Result<()> {
        write!(out, r#","gasCost":"{cost:#x}""#)
    }

    fn state_gas(&self, change: i64, out: &mut impl Write) -> io::Result<()> {
        let (name, gas) = state_gas_field(change);
        write!(out, r#","{name}":"{gas:#x}""#)
    }

    fn end(&self, halt: Option<&Halt>, out: &mut impl Write) -> io::Result<()> {
        match halt {
            Some(halt) => writeln!(out, r#","error":{}}}"#, json!(halt.to_string())),
            None => writeln!(out, "}}"),
        }
    }
}

impl Eip3155 {
    /// The `error` field of the summary line that ends a trace. `None` for a success.
    pub fn error(outcome: &Outcome) -> Option<String> {
        match outcome {
            Outcome::Returned(_) => None,
            Outcome::Reverted(_) => Some("execution reverted".to_owned()),
            Outcome::Halted { halt, .. } => Some(halt.to_string()),
        }
    }
}
