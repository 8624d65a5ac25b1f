//! Watching a run, step by step.

use pila_neovm::{Inspect, Machine};

/// A machine together with its host.
pub trait Running {
    /// The machine as it is now.
    fn machine(&self) -> &dyn Inspect;

    /// Runs one instruction.
    fn step(&mut self);
}

/// Is given a run before its first step, and takes as many as it likes. The rest then run at once.
pub type Driver<'a> = &'a mut dyn FnMut(&mut dyn Running);

pub(crate) struct Paired<'a, M, H>(pub &'a mut M, pub &'a mut H);

impl<M: Machine<H>, H> Running for Paired<'_, M, H> {
    fn machine(&self) -> &dyn Inspect {
        self.0
    }

    fn step(&mut self) {
        self.0.step_into(self.1);
    }
}
