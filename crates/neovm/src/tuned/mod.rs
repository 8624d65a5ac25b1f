//! The tuned path: runs the common cases of common instructions, decoded once and charged by segment.
//!
//! It never faults. Where anything is out of the ordinary (an odd type, too few items, a limit in
//! sight, too little GAS) it stops before the instruction, with the machine exact, and the machine
//! steps. So stepping alone defines the machines, and this only has to agree with it when all is well.

mod action;
mod execute;
mod objects;
mod perform;
mod program;

pub(crate) use action::{Action, Lowering, Semantics, Slot, Space, Transfer};
pub(crate) use execute::{Exit, Frame, execute};
pub(crate) use program::Programs;
