//! What the two machines share for their users: running, stepping, and looking inside.

use std::sync::Arc;

use pila_neo_format::Dialect;

use crate::{Fault, Heap, Item};

/// Bytecode. Clones share it, and a machine decodes it once however often it is loaded.
pub type Script = Arc<[u8]>;

/// How far a machine has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It has more to do.
    Running,
    /// Its last context has returned.
    Halted,
    /// See [`Inspect::fault`].
    Faulted,
}

/// One call, as a debugger shows it. Stacks are bottom first, and what a machine lacks is empty.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ContextView<'a> {
    /// The code.
    pub script: &'a Script,
    /// The next instruction; after a fault, the one that failed.
    pub position: usize,
    /// On N3, how many loaded scripts lie below its own. On Legacy, 0.
    pub instance: usize,
    /// On N3, the contexts of one loaded script share it.
    pub stack: &'a [Item],
    /// Legacy's second stack.
    pub alt_stack: &'a [Item],
    /// N3's static fields.
    pub statics: &'a [Item],
    /// N3's local variables.
    pub locals: &'a [Item],
    /// N3's arguments.
    pub arguments: &'a [Item],
}

/// A look inside a machine.
pub trait Inspect {
    /// Its instruction set.
    fn dialect(&self) -> Dialect;

    /// How far it has come.
    fn state(&self) -> State;

    /// Why it faulted.
    fn fault(&self) -> Option<&Fault>;

    /// The number of contexts.
    fn depth(&self) -> usize;

    /// A context; the entry context is number 0.
    fn context(&self, number: usize) -> Option<ContextView<'_>>;

    /// What it left when it halted, bottom first.
    fn results(&self) -> &[Item];

    /// The contents of its items.
    fn heap(&self) -> &Heap;

    /// In datoshi. After running out, this includes the fee that could not be paid.
    fn gas_consumed(&self) -> u64;

    /// What it may still spend, in datoshi.
    fn gas_left(&self) -> u64;

    /// Instructions begun, with the `RET` that the end of a script stands for.
    fn steps(&self) -> u64;
}

/// A machine that runs with a host of type `H`.
pub trait Machine<H: ?Sized>: Inspect {
    /// Runs to the end, on the tuned path. The result is that of stepping.
    fn run(&mut self, host: &mut H) -> State {
        while self.run_slice(host) == State::Running {}
        self.state()
    }

    /// Runs as [`Self::run`] does, but returns after a little GAS, which usually takes a few
    /// milliseconds. A caller that wants to be able to stop a run calls this in a loop.
    fn run_slice(&mut self, host: &mut H) -> State;

    /// Runs one instruction.
    fn step_into(&mut self, host: &mut H) -> State;

    /// Runs one instruction, and all of any call that it makes.
    fn step_over(&mut self, host: &mut H) -> State {
        let depth = self.depth();
        while self.step_into(host) == State::Running && self.depth() > depth {}
        self.state()
    }

    /// Runs until the current context has gone.
    fn step_out(&mut self, host: &mut H) -> State {
        let depth = self.depth();
        while self.step_into(host) == State::Running && self.depth() >= depth {}
        self.state()
    }
}
