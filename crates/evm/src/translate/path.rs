//! The translator's abstract state at one point on one path through the bytecode. It is saved with
//! each unlinked branch, so that translation can continue from there.

use std::mem;

use super::pc_map::{SegmentId, Site};
use crate::ir::op::Operand;

/// What comes next on a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Next {
    /// The instruction at the pc.
    #[default]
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
pub(super) type Path<V> = GenericPath<Vec<V>, Vec<(u32, V)>>;

/// A path, with its stack and memory stored in any way.
#[derive(Clone, Debug, Default)]
pub(super) struct GenericPath<Stack, Memory> {
    pub pc: usize,
    pub next: Next,
    pub stack: Stack,
    /// Words of memory whose values are known, by constant offset, least recently used first. A
    /// load of one needs no op.
    pub memory: Memory,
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

impl<Stack, Memory> GenericPath<Stack, Memory> {
    pub(super) fn site(&self) -> Site {
        Site { segment: self.segment, pc: self.pc as u32 }
    }

    /// The same point of the same path, with another stack and memory.
    pub(super) fn with<S, M>(&self, stack: S, memory: M) -> GenericPath<S, M> {
        let Self { pc, next, deferred_gas, checked_gas, segment, predecessor, has_slid, .. } =
            *self;
        GenericPath {
            pc,
            next,
            stack,
            memory,
            deferred_gas,
            checked_gas,
            segment,
            predecessor,
            has_slid,
        }
    }
}

impl<V> Path<V> {
    /// Makes this `other.with(stack, memory)`, without allocating.
    pub(super) fn assign<S, M>(
        &mut self,
        other: &GenericPath<S, M>,
        stack: impl IntoIterator<Item = V>,
        memory: impl IntoIterator<Item = (u32, V)>,
    ) {
        *self = other.with(mem::take(&mut self.stack), mem::take(&mut self.memory));
        self.stack.clear();
        self.stack.extend(stack);
        self.memory.clear();
        self.memory.extend(memory);
    }

    /// Makes this a copy of `other` in which each value is named another way.
    #[inline(always)]
    pub(super) fn convert<W: Copy>(&mut self, other: &Path<W>, mut convert: impl FnMut(W) -> V) {
        self.assign(other, other.stack.iter().map(|&value| convert(value)), []);
        self.memory.extend(other.memory.iter().map(|&(offset, value)| (offset, convert(value))));
    }
}
