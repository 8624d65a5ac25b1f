//! A script, decoded lazily into segments of ops.
//!
//! A segment is like a basic block, but continues past conditional jumps and calls, and can be
//! entered at any op.

use super::{
    FastOp, Lowering,
    fusion::{LONGEST_RULE, fuse},
};
use crate::{Item, Script, meter::Cost};

/// The most instructions in a segment, which bounds how far decoding runs ahead of execution.
const SEGMENT_LENGTH: usize = 64;

/// Limits the instructions that a run decodes to [`Self::FIRST`], and one more for every few that it
/// runs. Decoding takes several times as long as stepping, and a script can make new code cheaply.
#[derive(Clone, Copy, Default)]
pub(crate) struct DecodingBudget {
    decoded: u64,
    /// The run's steps when it last entered the fast path.
    pub steps: u64,
}

impl DecodingBudget {
    const FIRST: u64 = 8_192;
    const STEPS_FOR_EACH: u64 = 8;

    #[inline(always)]
    fn is_spent(self) -> bool {
        self.decoded >= Self::FIRST + self.steps / Self::STEPS_FOR_EACH
    }
}

/// An index beyond any op.
pub(super) const NO_OP: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct DecodedOp {
    pub kind: FastOp,
    /// The cost of this op and of those after it in its segment. Entering at this op charges that,
    /// and exiting before this op refunds it.
    pub cost_from_here: Cost,
    pub position: u32,
    /// The index of the op that this one jumps to, once it has done so.
    pub link: u32,
}

#[derive(Clone)]
pub(crate) struct Program {
    pub script: Script,
    /// For each position, one more than the index of the op that starts there; 0 if none does.
    pub(super) entries: Vec<u32>,
    pub(super) ops: Vec<DecodedOp>,
    /// The position of the instruction that pushes each constant.
    pub(super) constant_positions: Vec<u32>,
    /// The constants' items in the current run's heap. One that has not been pushed yet is null, or
    /// beyond the end.
    pub(super) constants: Vec<Item>,
}

#[inline(always)]
pub(super) fn entry(entries: &[u32], position: u32) -> u32 {
    entries.get(position as usize).map_or(NO_OP, |entry| entry.wrapping_sub(1))
}

impl Program {
    pub(super) fn new(script: Script) -> Self {
        Self {
            script,
            entries: Vec::new(),
            ops: Vec::new(),
            constant_positions: Vec::new(),
            constants: Vec::new(),
        }
    }

    /// The bytes that the program keeps alive.
    pub(super) fn size(&self) -> usize {
        size_of::<Self>()
            + self.script.len()
            + size_of::<u32>() * (self.entries.capacity() + self.constant_positions.capacity())
            + size_of::<DecodedOp>() * self.ops.capacity()
            + size_of::<Item>() * self.constants.capacity()
    }

    /// Whether the instruction at `position` is known to need the stepper.
    #[inline(always)]
    pub(crate) fn needs_stepper(&self, position: u32, budget: DecodingBudget) -> bool {
        let op = self.ops.get(entry(&self.entries, position) as usize);
        op.map_or(budget.is_spent(), |op| matches!(op.kind, FastOp::Step))
    }

    /// The index of the op at `position`. If there is none yet, decodes a segment from there, or
    /// returns `None` if the budget is spent.
    #[inline(always)]
    pub(super) fn op_at<L: Lowering>(
        &mut self,
        position: u32,
        budget: &mut DecodingBudget,
    ) -> Option<u32> {
        if entry(&self.entries, position) == NO_OP && !budget.is_spent() {
            self.decode_segment::<L>(position, budget);
        }
        Some(entry(&self.entries, position)).filter(|&at| at != NO_OP)
    }

    #[inline(never)]
    fn decode_segment<L: Lowering>(&mut self, mut position: u32, budget: &mut DecodingBudget) {
        if self.entries.is_empty() {
            self.entries = vec![0; self.script.len() + 1];
            self.ops.reserve(self.script.len().min(SEGMENT_LENGTH));
        }
        let free =
            |kind, position| DecodedOp { kind, cost_from_here: Cost::ZERO, position, link: NO_OP };
        let start = self.ops.len();
        for count in 0.. {
            budget.decoded += 1;
            if count == SEGMENT_LENGTH || entry(&self.entries, position) != NO_OP {
                self.ops.push(free(FastOp::Jump(position), position));
                break;
            }
            let constant = self.constant_positions.len() as u32;
            let lowered = L::DIALECT.decode(&self.script, position as usize).ok().map(|it| {
                (L::lower(&it, &self.script, constant), Cost::of(it.row.price), it.end as u32)
            });
            let Some((kind, cost, end)) = lowered.filter(|it| !matches!(it.0, FastOp::Step)) else {
                self.append::<L>(start, free(FastOp::Step, position));
                break;
            };
            if let FastOp::PushConstant(_) | FastOp::PushNumber(..) = kind {
                self.constant_positions.push(position);
            }
            self.append::<L>(start, DecodedOp { cost_from_here: cost, ..free(kind, position) });
            position = end;
            if kind.ends_segment() {
                break;
            }
        }
        // A jump refunds the cost that the next op records, so the last op needs one after it.
        self.ops.push(free(FastOp::Step, position));
        let mut cost = Cost::ZERO;
        for op in self.ops[start..].iter_mut().rev() {
            cost = cost.plus(op.cost_from_here);
            op.cost_from_here = cost;
        }
    }

    /// Adds `op` to the segment that begins at `start`, fusing it with as many preceding ops as
    /// possible.
    fn append<L: Lowering>(&mut self, start: usize, op: DecodedOp) {
        self.entries[op.position as usize] = self.ops.len() as u32 + 1;
        self.ops.push(op);
        loop {
            let len = LONGEST_RULE.min(self.ops.len() - start);
            let mut kinds = [FastOp::Step; LONGEST_RULE];
            for (kind, op) in kinds.iter_mut().zip(&self.ops[self.ops.len() - len..]) {
                *kind = op.kind;
            }
            let kinds = &kinds[..len];
            let Some((kind, count)) = L::fuse(kinds).or_else(|| fuse(kinds)) else { return };
            let first = self.ops.len() - count;
            let mut cost = self.ops[first].cost_from_here;
            for op in self.ops.drain(first + 1..) {
                self.entries[op.position as usize] = 0;
                cost = cost.plus(op.cost_from_here);
            }
            self.ops[first].kind = kind;
            self.ops[first].cost_from_here = cost;
        }
    }
}
