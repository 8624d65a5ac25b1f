//! Scripts, decoded lazily into segments of ops.
//!
//! A segment is like a basic block, but continues past conditional jumps, and can be entered at any
//! op.

use std::{collections::HashMap, sync::Arc};

use super::{ControlOp, FastOp, Lowering};
use crate::{Heap, Script};

/// The most instructions in a segment, which bounds how far decoding runs ahead of execution.
const SEGMENT_LENGTH: usize = 64;

#[derive(Clone)]
pub(super) struct DecodedOp {
    pub kind: FastOp,
    /// The fee of this op and of those after it in its segment. Entering at this op charges that,
    /// and exiting before this op refunds it.
    pub fee_from_here: u64,
    pub steps_from_here: u32,
    pub position: u32,
}

#[derive(Clone)]
pub(crate) struct Program {
    pub script: Script,
    /// For each position, one more than the index of the op that starts there; 0 if none does.
    entries: Vec<u32>,
    pub(super) ops: Vec<DecodedOp>,
}

/// The scripts of one run.
#[derive(Clone, Default)]
pub(crate) struct Programs {
    all: Vec<Program>,
    by_address: HashMap<usize, u32, foldhash::fast::RandomState>,
}

impl Programs {
    /// The script's program number. Clones of one script get the same number.
    pub(crate) fn number(&mut self, script: Script) -> u32 {
        *self.by_address.entry(Arc::as_ptr(&script).addr()).or_insert_with(|| {
            self.all.push(Program { script, entries: Vec::new(), ops: Vec::new() });
            self.all.len() as u32 - 1
        })
    }

    #[inline(always)]
    pub(crate) fn get(&self, number: u32) -> &Program {
        &self.all[number as usize]
    }

    #[inline(always)]
    pub(crate) fn script(&self, number: u32) -> &Script {
        &self.all[number as usize].script
    }

    /// The program, after decoding a segment at `position` if there is no op there yet.
    #[inline(always)]
    pub(crate) fn decoded(
        &mut self,
        number: u32,
        position: usize,
        rules: &impl Lowering,
        heap: &mut Heap,
    ) -> &Program {
        let program = &mut self.all[number as usize];
        if program.entry(position).is_none() {
            program.decode_segment(position, rules, heap);
        }
        program
    }
}

impl Program {
    #[inline(always)]
    pub(super) fn entry(&self, position: usize) -> Option<usize> {
        (*self.entries.get(position)? as usize).checked_sub(1)
    }

    #[inline(always)]
    pub(crate) fn control_at(&self, position: usize) -> Option<ControlOp> {
        match self.ops[self.entry(position)?].kind {
            FastOp::Control(control) => Some(control),
            _ => None,
        }
    }

    #[inline(never)]
    fn decode_segment<L: Lowering>(&mut self, mut position: usize, rules: &L, heap: &mut Heap) {
        if self.entries.is_empty() {
            self.entries = vec![0; self.script.len() + 1];
            self.ops.reserve(self.script.len().min(4 * SEGMENT_LENGTH));
        }
        let start = self.ops.len();
        let script = self.script.clone();
        for count in 0.. {
            let free = move |fast_op| DecodedOp {
                kind: fast_op,
                fee_from_here: 0,
                steps_from_here: 0,
                position: position as u32,
            };
            if count == SEGMENT_LENGTH || self.entry(position).is_some() {
                self.ops.push(free(FastOp::Jump(position as u32)));
                break;
            }
            let instruction = L::DIALECT.decode(&script, position).ok();
            let fast_op =
                instruction.as_ref().map_or(FastOp::Step, |it| rules.lower(it, &script, heap));
            let Some(instruction) = instruction.filter(|_| !fast_op.exits_fast_path()) else {
                self.append(start, free(fast_op), heap);
                break;
            };
            self.append(
                start,
                DecodedOp {
                    fee_from_here: rules.fee(&instruction),
                    steps_from_here: 1,
                    ..free(fast_op)
                },
                heap,
            );
            position = instruction.end;
            if let FastOp::Jump(_) = fast_op {
                // An exit refunds the fee recorded in the next op, so the jump needs one after it.
                self.ops.push(DecodedOp { position: position as u32, ..free(FastOp::Step) });
                break;
            }
        }
        let mut fee = 0u64;
        let mut steps = 0;
        for op in self.ops[start..].iter_mut().rev() {
            fee = fee.saturating_add(op.fee_from_here);
            steps += op.steps_from_here;
            (op.fee_from_here, op.steps_from_here) = (fee, steps);
        }
    }

    /// Adds `op` to the segment that begins at `start`, fusing it with as many preceding ops as
    /// possible.
    fn append(&mut self, start: usize, mut op: DecodedOp, heap: &Heap) {
        while let Some(last) = self.ops[start..].last()
            && let Some(fast_op) = last.kind.fused(op.kind, heap)
        {
            self.entries[op.position as usize] = 0;
            op = DecodedOp {
                kind: fast_op,
                fee_from_here: last.fee_from_here.saturating_add(op.fee_from_here),
                steps_from_here: last.steps_from_here + op.steps_from_here,
                position: last.position,
            };
            self.ops.pop();
        }
        self.entries[op.position as usize] = self.ops.len() as u32 + 1;
        self.ops.push(op);
    }
}
