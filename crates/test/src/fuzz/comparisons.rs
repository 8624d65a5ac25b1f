//! The values that a function compares its arguments with.
//!
//! A dictionary of a whole suite has thousands of words, so the one that guards a branch is seldom drawn. Before
//! a function's runs, one call with random arguments is traced, and what those are compared with is noted. Tracing
//! is slow, so the runs themselves never are.

use alloy_primitives::{Bytes, U256, map::HashSet};
use pila_evm::{
    Step, Tracer,
    opcode::{EQ, GT, LT, SGT, SLT, SUB, XOR},
};

use crate::executor::{Call, Executor};

const MAX_STEPS: u32 = 20_000;
const MAX_OPERANDS: usize = 64;

struct Comparisons {
    /// The words of the call data that are too large to turn up by chance.
    arguments: HashSet<U256>,
    operands: Vec<U256>,
    steps: u32,
}

impl Tracer for Comparisons {
    fn pauses(&mut self, step: &Step<'_>) -> bool {
        // solc tests for inequality by subtracting.
        if let (EQ | LT | GT | SLT | SGT | SUB | XOR, &[.., a, b]) = (step.opcode, step.stack) {
            match [a, b].map(|it| self.arguments.contains(&it)) {
                [true, false] if !self.operands.contains(&b) => self.operands.push(b),
                [false, true] if !self.operands.contains(&a) => self.operands.push(a),
                _ => {}
            }
        }
        self.steps += 1;
        self.steps > MAX_STEPS || self.operands.len() >= MAX_OPERANDS
    }
}

/// What the start of a call compares its arguments with, in order of size. The call changes nothing.
pub(super) fn operands(executor: &mut Executor, call: &Call) -> Vec<U256> {
    let arguments = words(&call.input).filter(|it| it.bit_len() > 12).collect();
    let mut tracer = Comparisons { arguments, operands: Vec::new(), steps: 0 };
    if !tracer.arguments.is_empty() {
        executor.trace(call, &mut tracer);
    }
    tracer.operands.sort_unstable();
    tracer.operands
}

fn words(input: &Bytes) -> impl Iterator<Item = U256> {
    input[4..].as_chunks::<32>().0.iter().map(|word| U256::from_be_bytes(*word))
}
