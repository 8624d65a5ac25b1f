//! Scripts, decoded into ops as far as they have run.

use std::{collections::HashMap, sync::Arc};

use super::{Action, Lowering, Transfer};
use crate::{Heap, Script};

/// No more instructions than this are decoded ahead of those that run.
const SEGMENT_LENGTH: usize = 64;

#[derive(Clone)]
pub(super) struct Op {
    pub action: Action,
    /// The fee of this op and of those after it in its segment. Entering pays that, and leaving
    /// early gets the rest back.
    pub fee_from_here: u64,
    pub steps_from_here: u32,
    pub position: u32,
}

#[derive(Clone)]
pub(crate) struct Program {
    pub script: Script,
    /// For each position, one more than the index of the op that starts there; 0 if none does.
    entries: Vec<u32>,
    pub(super) ops: Vec<Op>,
}

/// The scripts of one run.
#[derive(Clone, Default)]
pub(crate) struct Programs {
    all: Vec<Program>,
    by_address: HashMap<usize, u32, foldhash::fast::RandomState>,
}

impl Programs {
    /// The same number for each clone of a script.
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

    /// The program, with an op at `position`.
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
    pub(crate) fn transfer_at(&self, position: usize) -> Option<Transfer> {
        match self.ops[self.entry(position)?].action {
            Action::Transfer(transfer) => Some(transfer),
            _ => None,
        }
    }

    #[inline(never)]
    fn decode_segment<L: Lowering>(&mut self, mut position: usize, rules: &L, heap: &mut Heap) {
        if self.entries.is_empty() {
            self.entries = vec![0; self.script.len() + 1];
            self.ops.reserve(self.script.len().min(4 * SEGMENT_LENGTH));
        }
        let (start, script) = (self.ops.len(), self.script.clone());
        for count in 0.. {
            let free = move |action| Op {
                action,
                fee_from_here: 0,
                steps_from_here: 0,
                position: position as u32,
            };
            if count == SEGMENT_LENGTH || self.entry(position).is_some() {
                self.ops.push(free(Action::Jump(position as u32)));
                break;
            }
            let instruction = L::DIALECT.decode(&script, position).ok();
            let action =
                instruction.as_ref().map_or(Action::Step, |it| rules.lower(it, &script, heap));
            let Some(instruction) = instruction.filter(|_| !action.leaves()) else {
                self.append(start, free(action), heap);
                break;
            };
            self.append(
                start,
                Op { fee_from_here: rules.fee(&instruction), steps_from_here: 1, ..free(action) },
                heap,
            );
            position = instruction.end;
            if let Action::Jump(_) = action {
                // Gives the jump an op after it, as every op that can be left early has.
                self.ops.push(Op { position: position as u32, ..free(Action::Step) });
                break;
            }
        }
        let (mut fee, mut steps) = (0u64, 0);
        for op in self.ops[start..].iter_mut().rev() {
            (fee, steps) = (fee.saturating_add(op.fee_from_here), steps + op.steps_from_here);
            (op.fee_from_here, op.steps_from_here) = (fee, steps);
        }
    }

    /// Adds `op` to the segment that starts at `start`, fused with as many before it as it can be.
    fn append(&mut self, start: usize, mut op: Op, heap: &Heap) {
        while let Some(last) = self.ops[start..].last()
            && let Some(action) = last.action.fused(op.action, heap)
        {
            self.entries[op.position as usize] = 0;
            op = Op {
                action,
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
