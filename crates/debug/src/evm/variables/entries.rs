//! What is noted while a transaction runs, because it cannot be told from the machine later.

use std::{ops::Range, rc::Rc};

use alloy_primitives::U256;
use pila_evm::{Step, opcode::*};

use super::Codegen;
use crate::source::SourceMap;

/// A function can reach only this many stack slots: its arguments and its return address.
const REACH: usize = 17;

/// How a frame of the debugger's call stack began.
#[derive(Clone)]
pub(super) struct Entry {
    /// The function's first instruction.
    pub pc: usize,
    /// The instruction after the jump that called it.
    pub return_pc: usize,
    /// The height of the machine's stack.
    pub height: usize,
    /// Via IR: the top of that stack, since the function moves its arguments about.
    pub top: Option<Rc<[U256]>>,
}

#[derive(Clone, Default)]
struct Notes {
    /// The outermost frame of a call has none.
    entry: Option<Entry>,
    /// See [`Entries::merged_source`].
    merged_source: Option<Range<usize>>,
}

#[derive(Clone, Default)]
pub(in crate::evm) struct Entries {
    /// By the frame's height on the debugger's call stack.
    by_height: Vec<Notes>,
    /// In optimised legacy code: the first pc of the running basic block, and the stack there.
    pub(super) block_start: (usize, Vec<U256>),
    has_block_ended: bool,
}

/// Whether solc's optimiser moves nothing across this instruction, so that before and after it the stack is
/// as in unoptimised code. The optimiser stops at a few more, which are left out to be safe.
#[inline]
pub(super) fn ends_block(opcode: u8) -> bool {
    matches!(
        opcode,
        JUMP | JUMPI | JUMPDEST | STOP | RETURN | REVERT | INVALID | SELFDESTRUCT | LOG0
            ..=LOG4 | CALL | CALLCODE | DELEGATECALL | STATICCALL | CREATE | CREATE2
    )
}

impl Entries {
    pub(super) fn at(&self, height: usize) -> Option<&Entry> {
        self.by_height.get(height)?.entry.as_ref()
    }

    /// The source that spans all the places whose code the frame has been led into, and those that led there.
    ///
    /// The optimiser keeps one of several equal basic blocks, and the source map has only that one's place. So a
    /// frame may seem to be in another branch than it is, with other locals in scope.
    pub(super) fn merged_source(&self, height: usize) -> Option<&Range<usize>> {
        self.by_height.get(height)?.merged_source.as_ref()
    }

    /// Notes a jump within a frame of optimised legacy code. solc maps a jump and its target to the same construct,
    /// or to one within the other, unless it has merged blocks.
    pub(in crate::evm) fn note_jump(
        &mut self,
        height: usize,
        map: &SourceMap,
        from: usize,
        to: usize,
    ) {
        let (Some(from), Some(to)) = (map.origin_span_at(from), map.origin_span_at(to)) else {
            return;
        };
        let both = if Rc::ptr_eq(&from.file, &to.file) {
            from.bytes.start.min(to.bytes.start)..from.bytes.end.max(to.bytes.end)
        } else {
            0..usize::MAX
        };
        if both != from.bytes
            && both != to.bytes
            && let Some(notes) = self.by_height.get_mut(height)
        {
            let all = notes.merged_source.get_or_insert(both.clone());
            *all = all.start.min(both.start)..all.end.max(both.end);
        }
    }

    fn set(&mut self, height: usize, entry: Option<Entry>) {
        self.by_height.resize(height, Notes::default());
        self.by_height.push(Notes { entry, merged_source: None });
    }

    /// Notes that the frame at this height is the outermost of a call.
    pub(in crate::evm) fn enter_call(&mut self, height: usize) {
        self.set(height, None);
    }

    /// Notes that the frame at this height starts with `step`, after a jump at `jump_pc`.
    pub(in crate::evm) fn enter_function(
        &mut self,
        height: usize,
        jump_pc: usize,
        step: &Step<'_>,
        codegen: Codegen,
    ) {
        let is_ir = matches!(codegen, Codegen::Ir | Codegen::OptimizedIr);
        let top = is_ir.then(|| step.stack[step.stack.len().saturating_sub(REACH)..].into());
        self.set(
            height,
            Some(Entry { pc: step.pc, return_pc: jump_pc + 1, height: step.stack.len(), top }),
        );
    }

    pub(in crate::evm) fn end_block(&mut self) {
        self.has_block_ended = true;
    }

    /// Notes the stack if `step` starts a basic block of optimised legacy code.
    #[inline]
    pub(in crate::evm) fn note_step(&mut self, last_opcode: u8, step: &Step<'_>) {
        if (std::mem::take(&mut self.has_block_ended) || ends_block(last_opcode))
            && !ends_block(step.opcode)
        {
            self.block_start.0 = step.pc;
            step.stack.clone_into(&mut self.block_start.1);
        }
    }

    pub(in crate::evm) fn size(&self) -> usize {
        self.by_height.len() * size_of::<[U256; REACH]>() + size_of_val(&self.block_start.1[..])
    }
}
