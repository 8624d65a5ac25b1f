//! The fast path, which runs the common cases of instructions for both machines.
//!
//! When execution first reaches a position, the straight-line code from there is decoded into a
//! *segment* of ops (`program.rs`), and common sequences are fused into superinstructions
//! (`fusion.rs`). Entering a segment charges the fees of all its ops at once, and leaving early
//! refunds the rest (`execute.rs`). Ops refer to nothing in a run, so runs can share them
//! (`cache.rs`).
//!
//! The fast path never faults. On anything unusual, such as an unexpected type, too few items, a
//! limit that is near or too little GAS, it stops before the instruction with the machine's state
//! exact. The stepper then executes that instruction. So the stepper alone defines each machine,
//! and the fast path has to agree with it only on instructions that succeed.

mod cache;
mod compounds;
mod execute;
mod frame;
mod fusion;
mod numbers;
mod op;
mod perform;
mod program;
mod window;

pub use cache::CodeCache;
pub(crate) use cache::Programs;
pub(crate) use execute::execute;
pub(crate) use frame::{Frame, Lowering};
pub(crate) use op::{FastOp, ListKind, MAX_CONSTANT_SIZE, Shuffle, Slot, Space};
pub(crate) use perform::{Flow, Run};
pub(crate) use program::DecodingBudget;
pub(crate) use window::{Cells, Window, cells_of};
