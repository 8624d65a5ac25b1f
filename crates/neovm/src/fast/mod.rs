//! The fast path, which runs the common cases of common instructions for both machines.
//!
//! When execution first reaches a position, the straight-line code from there is decoded into a
//! *segment* of ops (`program.rs`), and common sequences are fused into superinstructions
//! (`op.rs`). Entering a segment charges the fees of all its ops at once, and leaving early refunds
//! the rest (`execute.rs`).
//!
//! The fast path never faults. On anything unusual, such as an unexpected type, too few items, a
//! limit that is near or too little GAS, it stops before the instruction with the machine's state
//! exact. The stepper then executes that instruction. So the stepper alone defines each machine,
//! and the fast path has to agree with it only on instructions that succeed.

mod execute;
mod objects;
mod op;
mod perform;
mod program;

pub(crate) use execute::{Exit, Frame, execute};
pub(crate) use op::{ControlOp, FastOp, Lowering, Semantics, Slot, Space};
pub(crate) use program::Programs;
