//! The API that both machines share: running, stepping and inspecting.

use std::sync::Arc;

use pila_neo_format::Dialect;

use crate::{Fault, Heap, Item};

/// Bytecode. Clones share it, and a machine decodes it once however often it is loaded.
pub type Script = Arc<[u8]>;

/// A machine's execution state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// The machine has instructions left to run.
    Running,
    /// The last context has returned.
    Halted,
    /// See [`Inspect::fault`].
    Faulted,
}

/// One context, as a debugger shows it. Stacks are bottom first. Fields that this machine does not
/// have are empty.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ContextView<'a> {
    /// The code.
    pub script: &'a Script,
    /// The next instruction; after a fault, the one that failed.
    pub position: usize,
    /// On N3, the number of loaded scripts below this context's. On Legacy, 0.
    pub instance: usize,
    /// The evaluation stack. On N3, all contexts of one loaded script share it.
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

/// Read-only access to a machine.
pub trait Inspect {
    /// The machine's instruction set.
    fn dialect(&self) -> Dialect;

    /// Whether the machine is running, has halted or has faulted.
    fn state(&self) -> State;

    /// The cause of the fault, if the machine has faulted.
    fn fault(&self) -> Option<&Fault>;

    /// The number of contexts.
    fn depth(&self) -> usize;

    /// A context; the entry context is number 0.
    fn context(&self, number: usize) -> Option<ContextView<'_>>;

    /// The result stack after a halt, bottom first.
    fn results(&self) -> &[Item];

    /// The heap that the machine's items refer to.
    fn heap(&self) -> &Heap;

    /// The GAS consumed, in datoshi. After running out, this includes the fee that could not be
    /// paid.
    fn gas_consumed(&self) -> u64;

    /// The GAS left, in datoshi.
    fn gas_left(&self) -> u64;

    /// The number of instructions begun, including the implicit `RET` at the end of a script.
    fn steps(&self) -> u64;
}

/// A machine that runs with a host of type `H`.
pub trait Machine<H: ?Sized>: Inspect {
    /// Runs to the end, using the fast path. The result is the same as that of stepping.
    fn run(&mut self, host: &mut H) -> State {
        while self.run_slice(host) == State::Running {}
        self.state()
    }

    /// Like [`Self::run`], but returns after a slice of GAS, which usually takes a few
    /// milliseconds. A caller that wants to be able to cancel a run calls this in a loop.
    fn run_slice(&mut self, host: &mut H) -> State;

    /// Runs one instruction.
    fn step_into(&mut self, host: &mut H) -> State;

    /// Runs one instruction, and all of any call that it makes.
    fn step_over(&mut self, host: &mut H) -> State {
        let depth = self.depth();
        while self.step_into(host) == State::Running && self.depth() > depth {}
        self.state()
    }

    /// Runs until the current context has been unloaded.
    fn step_out(&mut self, host: &mut H) -> State {
        let depth = self.depth();
        while self.step_into(host) == State::Running && self.depth() >= depth {}
        self.state()
    }
}
