//! Traces of one line for each step. Lines are written as the code runs, so a long trace takes no
//! memory.

use std::io::{self, Write};

use alloy_primitives::U256;
use pila_evm::{Database, Evm, Execution, Halt, Step, Tracer, TransactError, Transaction, opcode};

/// How a step is written. Its cost is known only after it has run, so the line is prepared in two
/// parts, which go before and after the cost.
pub trait LineFormat: Sized {
    /// Prepares the two parts, before the step runs.
    fn step(
        &self,
        step: &Step<'_>,
        before_cost: &mut Vec<u8>,
        after_cost: &mut Vec<u8>,
    ) -> io::Result<()>;

    /// Writes the step's cost.
    fn cost(&self, cost: u64, out: &mut impl Write) -> io::Result<()>;

    /// Writes the state gas that the step charged, or if negative gave back. It is never zero.
    fn state_gas(&self, change: i64, out: &mut impl Write) -> io::Result<()>;

    /// Ends the line, with the halt if the step caused one.
    fn end(&self, halt: Option<&Halt>, out: &mut impl Write) -> io::Result<()>;

    /// Runs a transaction, and writes a line for each step. The inner error is that of a failed write.
    fn trace(
        self,
        evm: &mut Evm<impl Database>,
        tx: &Transaction,
        out: &mut impl Write,
    ) -> Result<io::Result<Execution>, TransactError> {
        let mut tracer = LineTracer {
            out,
            format: self,
            before_cost: Vec::new(),
            after_cost: Vec::new(),
            state_gas: StepStateGas::default(),
            error: None,
        };
        let execution = evm.trace(tx, &mut tracer)?;
        Ok(tracer.error.map_or(Ok(execution), Err))
    }
}

/// Finds each step's state gas from the totals that a [`Tracer`] is told.
#[derive(Default)]
pub(super) struct StepStateGas {
    pub total: u64,
    before_step: u64,
}

impl StepStateGas {
    pub(super) fn start_step(&mut self) {
        self.before_step = self.total;
    }

    /// What the step has charged, or if negative given back, unless that is zero.
    pub(super) fn change(&self) -> Option<i64> {
        self.total.checked_signed_diff(self.before_step).filter(|&change| change != 0)
    }
}

/// The JSON field for a step's state gas, whose value is never negative.
pub(super) fn state_gas_field(change: i64) -> (&'static str, u64) {
    (if change < 0 { "stateGasRefill" } else { "stateGasCost" }, change.unsigned_abs())
}

struct LineTracer<'a, F, W> {
    out: &'a mut W,
    format: F,
    before_cost: Vec<u8>,
    after_cost: Vec<u8>,
    state_gas: StepStateGas,
    /// After a failed write, the transaction runs to its end with nothing more written.
    error: Option<io::Error>,
}

impl<F: LineFormat, W: Write> Tracer for LineTracer<'_, F, W> {
    fn step(&mut self, step: &Step<'_>) {
        self.state_gas.start_step();
        self.before_cost.clear();
        self.after_cost.clear();
        if self.error.is_none() {
            self.error = self.format.step(step, &mut self.before_cost, &mut self.after_cost).err();
        }
    }

    fn state_gas(&mut self, total: u64) {
        self.state_gas.total = total;
    }

    fn step_end(&mut self, cost: u64, halt: Option<&Halt>) {
        let mut write = || {
            self.out.write_all(&self.before_cost)?;
            self.format.cost(cost, self.out)?;
            self.out.write_all(&self.after_cost)?;
            if let Some(change) = self.state_gas.change() {
                self.format.state_gas(change, self.out)?;
            }
            self.format.end(halt, self.out)
        };
        if self.error.is_none() {
            self.error = write().err();
        }
    }
}

/// An opcode's mnemonic, or its byte in hex if it has none.
pub fn opcode_name(opcode: u8) -> String {
    opcode::info(opcode).map_or_else(|| format!("{opcode:#04x}"), |row| row.name.to_owned())
}

/// Writes stack words in hex, each between two `quote`s.
pub fn write_words(
    line: &mut Vec<u8>,
    words: &[U256],
    separator: &str,
    quote: &str,
) -> io::Result<()> {
    let separators = std::iter::once("").chain(std::iter::repeat(separator));
    words
        .iter()
        .zip(separators)
        .try_for_each(|(word, before)| write!(line, "{before}{quote}{word:#x}{quote}"))
}
