//! All that is known at a point on one path through the code.

use super::pc_map::{SegmentId, Site};
use crate::ir::op::Operand;

/// What comes next on a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    /// The instruction at the pc.
    Instruction,
    /// The same, and it is where paths meet or start, so it is not asked whether they do.
    Entry,
    /// The jump at the pc is paid for and taken, and its target is on top of the stack.
    /// So many switches have not found the target.
    Jump { switches: u32 },
    /// The same, just after a switch: the first target to come this way is tried before all others.
    Speculate { switches: u32 },
    /// The instruction at the pc is left to the plain tier, mostly to say how it halts.
    Deopt,
}

/// `V` stands for a value: a [`Slot`] between blocks, and a value's id within one.
#[derive(Clone, Debug)]
pub(super) struct Path<V> {
    pub pc: usize,
    pub next: Next,
    pub stack: Vec<V>,
    /// Words at constant offsets in memory that is paid for, least recently used first.
    pub memory: Vec<(u32, V)>,
    /// Static gas that has not been charged.
    pub deferred_gas: u32,
    /// The part of it that an op has found to be payable.
    pub checked_gas: u32,
    pub segment: SegmentId,
    /// A hash of the last `JUMPDEST` passed and the jump taken since, which tells paths apart.
    pub predecessor: u64,
    /// The stack has more items below those here: see [`window`](super::window).
    pub has_slid: bool,
}

/// Where a value is between blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    /// Its value is below 2^`bits`.
    Register {
        index: u16,
        bits: u16,
    },
    /// A constant that is the pc of a `JUMPDEST` and was pushed as such: most likely a return address.
    Label(u32),
    Small(u32),
    Constant(Operand),
}

/// A stack whose items are each in the register of their place, but for `labels`.
pub(super) fn canonical_stack(height: usize, labels: &[(u16, u32)]) -> Vec<Slot> {
    let mut stack: Vec<_> =
        (0..height as u16).map(|index| Slot::Register { index, bits: 256 }).collect();
    labels.iter().for_each(|&(place, pc)| stack[usize::from(place)] = Slot::Label(pc));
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
