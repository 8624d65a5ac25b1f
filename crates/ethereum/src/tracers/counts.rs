//! How often each instruction runs, for coverage.

use alloy_primitives::{Bytes, map::HashMap};
use pila_evm::{Call, Outcome, Step, Tracer};

/// Counts the instructions of any number of transactions.
#[derive(Default)]
pub struct InstructionCounter {
    /// The index in `counts` of each piece of code that has run.
    indices: HashMap<Bytes, usize>,
    counts: Vec<Vec<u64>>,
    /// The code of each open frame, from its first instruction on.
    frames: Vec<Option<usize>>,
}

impl InstructionCounter {
    /// Each piece of code, with the position and the count of every instruction that has run.
    pub fn into_counts(
        mut self,
    ) -> impl Iterator<Item = (Bytes, impl Iterator<Item = (u32, u64)>)> {
        self.indices.into_iter().map(move |(code, index)| {
            let counts = (0..).zip(std::mem::take(&mut self.counts[index]));
            (code, counts.filter(|(_, count)| *count > 0))
        })
    }

    /// How many pieces of code have run.
    pub fn codes(&self) -> usize {
        self.counts.len()
    }
}

impl Tracer for InstructionCounter {
    fn enter(&mut self, _: &Call<'_>) {
        self.frames.push(None);
    }

    fn exit(&mut self, _: &Outcome, _: u64) {
        self.frames.pop();
    }

    fn step(&mut self, step: &Step<'_>) {
        let Some(frame) = self.frames.last_mut() else { return };
        let index = *frame.get_or_insert_with(|| {
            self.indices.get(step.code).copied().unwrap_or_else(|| {
                self.indices.insert(step.code.to_vec().into(), self.counts.len());
                self.counts.push(vec![0; step.code.len()]);
                self.counts.len() - 1
            })
        });
        // Code that runs off its end has a step there, which is no instruction of its own.
        if let Some(count) = self.counts[index].get_mut(step.pc) {
            *count += 1;
        }
    }
}
