//! The translator's abstract state at one point on one path through the bytecode. It is saved with
//! each unlinked branch, so that translation can continue from there.

use super::pc_map::{SegmentId, Site};
use crate::ir::op::Operand;

/// What comes next on a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    /// The instruction at the pc.
    Instruction,
    /// The instruction at the pc, which starts the code or a merge point's block. The path must not
    /// merge there again.
    Entry,
    /// The jump at the pc is taken, and its gas is counted. Its target is on top of the stack, and
    /// has passed through `switches` switches without being resolved.
    Jump { switches: u32 },
    /// Like `Jump`, in a bucket of a switch. The block is to test for the first target that reaches
    /// the bucket, and treat it as a constant.
    Speculate { switches: u32 },
    /// The instruction at the pc is left to the plain tier, usually because it will halt.
    Deopt,
}

/// `V` is how a value is named: by a [`Slot`] between blocks, and by a `ValueId` within one.
#[derive(Clone, Debug)]
pub(super) struct Path<V> {
    pub pc: usize,
    pub next: Next,
    pub stack: Vec<V>,
    /// Words of memory whose values are known, by constant offset, least recently used first. A
    /// load of one needs no op.
    pub memory: Vec<(u32, V)>,
    /// The static gas since the last merge point, which has not been charged.
    pub deferred_gas: u32,
    /// The part of `deferred_gas` that an op has already checked.
    pub checked_gas: u32,
    pub segment: SegmentId,
    /// Identifies the edge that the path is on: a hash of its last `JUMPDEST`, and of any jump
    /// since.
    pub predecessor: u64,
    /// The path is inside a register [`window`](crate::ir::window), so the real stack has more
    /// items below these.
    pub has_slid: bool,
}

/// Where a value is between blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    /// In a register, and known to be below 2^`bits`.
    Register { index: u16, bits: u16 },
    /// A *label*: a pushed constant that is the pc of a `JUMPDEST`, and so most likely a return
    /// address.
    Label(u32),
    /// Any other constant that fits 32 bits.
    Small(u32),
    /// A wider constant, in the arena.
    Constant(Operand),
}

/// The *canonical* stack, which merge points and the plain tier expect: item `i` is in register
/// `i`. Items that are `labels` are constants, and need no register.
pub(super) fn canonical_stack(height: usize, labels: &[(u16, u32)]) -> Vec<Slot> {
    let mut stack: Vec<_> =
        (0..height as u16).map(|index| Slot::Register { index, bits: 256 }).collect();
    labels.iter().for_each(|&(slot, pc)| stack[usize::from(slot)] = Slot::Label(pc));
    stack
}

impl<V> Path<V> {
    pub(super) fn site(&self) -> Site {
        Site { segment: self.segment, pc: self.pc as u32 }
    }

    pub(super) fn map<W>(&self, mut convert: impl FnMut(&V) -> W) -> Path<W> {
        let Self { pc, next, deferred_gas, checked_gas, segment, predecessor, has_slid, .. } =
            *self;
        let stack = self.stack.iter().map(&mut convert).collect();
        let memory = self.memory.iter().map(|(offset, value)| (*offset, convert(value))).collect();
        Path { pc, next, stack, memory, deferred_gas, checked_gas, segment, predecessor, has_slid }
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &V> {
        self.stack.iter().chain(self.memory.iter().map(|(_, value)| value))
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.stack) + size_of_val(&*self.memory)
    }
}
