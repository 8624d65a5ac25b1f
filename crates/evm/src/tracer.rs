//! Watching a transaction run.

use alloy_primitives::{Address, Log, U256};

use crate::{Halt, Outcome};

/// Observes each step of [`Evm::trace`](crate::Evm::trace). Every method is optional. To change a
/// run, use a [`CallHook`](crate::CallHook).
///
/// Traced transactions run in the plain tier, in a loop of their own, so tracing costs other
/// transactions nothing.
#[allow(unused_variables)]
pub trait Tracer {
    /// Whether [`Evm::resume`](crate::Evm::resume) is to stop before this instruction. It is asked
    /// first, and asked again when the run is resumed there. Other runs ignore the answer.
    fn pauses(&mut self, step: &Step<'_>) -> bool {
        false
    }

    /// An instruction is about to run.
    fn step(&mut self, step: &Step<'_>) {}

    /// The instruction ran, or halted. The cost of a call or creation includes the gas that it
    /// hands on; that of a halted instruction is the part charged before it halted. It leaves out
    /// state gas.
    fn step_end(&mut self, cost: u64, halt: Option<&Halt>) {}

    /// A call or creation starts: the transaction itself, or one made by the last instruction.
    fn enter(&mut self, call: &Call<'_>) {}

    /// The transaction's [state gas](crate::StateGasSchedule) is now `total`. This comes before
    /// [`Self::step_end`] for an instruction's, and before [`Self::exit`] for a frame's new code or for what a
    /// failed frame gives back. An account that a failed call had paid for comes back after that.
    fn state_gas(&mut self, total: u64) {}

    /// The innermost call or creation ended. `gas_used` leaves out state gas.
    fn exit(&mut self, outcome: &Outcome, gas_used: u64) {}

    /// The innermost call ends with `SELFDESTRUCT`, and its account's balance goes to
    /// `beneficiary`.
    fn selfdestruct(&mut self, address: Address, beneficiary: Address, balance: U256) {}

    /// An instruction or a transfer of ether emitted a log. It is dropped again if its call, or one around it, fails.
    fn log(&mut self, log: &Log) {}
}

/// The machine before an instruction.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// The instruction's offset in the code.
    pub pc: usize,
    /// The instruction's byte: see [`opcode`](crate::opcode).
    pub opcode: u8,
    /// The frame's gas.
    pub gas_left: u64,
    /// The gas that only [state gas](crate::StateGasSchedule) may draw on.
    pub reservoir: u64,
    /// The state gas that the frame has paid from its own gas, once the reservoir was empty.
    pub spilled_state_gas: u64,
    /// The refund earned so far, before its cap.
    pub refund: u64,
    /// 0 in the transaction's own frame.
    pub depth: usize,
    /// The account whose storage is in use.
    pub address: Address,
    /// The code that is running.
    pub code: &'a [u8],
    /// The frame's stack, bottom first.
    pub stack: &'a [U256],
    /// The frame's memory.
    pub memory: &'a [u8],
    /// The output of the frame's last call.
    pub return_data: &'a [u8],
}

/// A call or creation, as it starts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Call<'a> {
    /// The instruction that made the call.
    pub kind: CallKind,
    /// The callee's `CALLER`.
    pub caller: Address,
    /// The callee's `ADDRESS`.
    pub address: Address,
    /// The account whose code runs.
    pub code_address: Address,
    /// The callee's `CALLVALUE`.
    pub value: U256,
    /// Call data, or init code.
    pub input: &'a [u8],
    /// The callee's gas.
    pub gas: u64,
    /// 0 for the transaction itself.
    pub depth: usize,
}

/// The opcode that makes such a call. A transaction is a `Call` or a `Create`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum CallKind {
    #[default]
    Call,
    CallCode,
    DelegateCall,
    StaticCall,
    Create,
    Create2,
}

impl CallKind {
    /// Whether it makes a contract.
    pub const fn is_create(self) -> bool {
        matches!(self, Self::Create | Self::Create2)
    }
}
