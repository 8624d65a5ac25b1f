//! Where a frame's variables are on the stack, as far as each of solc's code generators lets that be known.

use std::ops::Range;

use alloy_primitives::U256;
use pila_evm::{
    Database,
    opcode::{JUMPDEST, REVERT},
};

use super::{
    Codegen,
    entries::{Entry, ends_block},
    frame::Activation,
    slots::{self, Declared, is_same},
};
use crate::{
    solidity::{FunctionKind, Variable},
    source::{Jump, Span},
};

/// A variable's stack slots as they were at some earlier point, with the source that may have run since.
pub(super) struct Snapshot {
    /// The stack then, bottom first.
    pub words: Vec<U256>,
    /// The slot of the first argument of the function or modifier.
    pub base: Option<usize>,
    /// The slot of its first local.
    pub locals_base: Option<usize>,
    /// `None` if that point is now.
    pub since: Option<Range<usize>>,
    /// Whether memory holds all that the source has stored there.
    pub has_whole_memory: bool,
}

impl<'a, D: Database> Activation<'a, D> {
    /// How the frame began, if that was a jump to the start of a function.
    fn entry(&self) -> Option<(&'a Entry, Declared<'a>)> {
        let entry = self.run.tracer_state.entries.at(self.height)?;
        let function = self.function_at(entry.pc)?;
        let is_whole = self.frame.program.map.origin_span_at(entry.pc)?.bytes == function.1.bytes;
        is_whole.then_some((entry, function))
    }

    fn is_caller(&self) -> bool {
        self.height + 1 < self.run.state.stack.len()
    }

    pub(super) fn size_of(&self, container: usize, variables: &[Variable]) -> usize {
        slots::size_of(self.sources, container, variables)
    }

    /// The function that the frame runs, and the slot of its first argument.
    fn function_and_base(&self) -> Option<(Declared<'a>, usize)> {
        if let Some((entry, function)) = self.entry() {
            return Some((
                function,
                entry.height.checked_sub(self.size_of(function.0, &function.1.parameters))?,
            ));
        }
        // Constructors and fallback functions are not called, but placed in line.
        let inline = |it: &Declared<'_>| {
            matches!(it.1.kind, FunctionKind::Constructor | FunctionKind::Fallback)
        };
        let last_header = || {
            let before = &self.frame.program.pcs()[..self.frame.program.index_of(self.frame.pc)];
            before.iter().rev().find_map(|&pc| {
                self.function_at(pc).filter(|it| it.1.kind != FunctionKind::Modifier)
            })
        };
        let function = Some(self.shown).filter(inline).or_else(|| last_header().filter(inline))?;
        let is_outermost = self.run.tracer_state.entries.at(self.height).is_none();
        let base = match function.1.kind {
            _ if !is_outermost || (self.shown.1.kind == FunctionKind::Function) => None,
            FunctionKind::Constructor => {
                slots::constructor_base(self.sources, self.compiled?, function.0)
            }
            _ => self.fallback_base(function),
        };
        Some((function, base?))
    }

    /// The dispatcher leaves the selector on the stack only on some of its paths to a fallback function, so
    /// the slots are counted from the top.
    fn fallback_base(&self, function: Declared<'a>) -> Option<usize> {
        let [start] = slots::starts(self.sources, self.compiled, function, self.shown)[..] else {
            return None;
        };
        self.is_at_statement()
            .then(|| self.machine.stack.len().checked_sub(start + self.own_slots()))?
    }

    /// The slots of the shown function's locals, or of the shown modifier's arguments and locals.
    fn own_slots(&self) -> usize {
        self.modifier_arguments() + slots::locals_size(self.sources, self.shown, self.offset)
    }

    fn modifier_arguments(&self) -> usize {
        let (container, shown) = self.shown;
        if shown.kind == FunctionKind::Modifier {
            self.size_of(container, &shown.parameters)
        } else {
            0
        }
    }

    /// Whether unoptimised code is about to start a statement, so that the stack holds only variables.
    fn is_at_statement(&self) -> bool {
        let program = &self.frame.program;
        let statement = self
            .own_span(self.frame.pc)
            .and_then(|_| self.shown.1.body.statements_at(self.offset).last());
        let previous =
            program.index_of(self.frame.pc).checked_sub(1).map(|index| program.pcs()[index]);
        let follows_other = |statement: &Range<usize>, pc| match self.own_span(pc) {
            Some(span) => !statement.contains(&span.bytes.start),
            None => self.function_at(pc).is_some() || program.opcode(pc) == JUMPDEST,
        };
        self.build.codegen == Codegen::Legacy
            && statement
                .zip(previous)
                .is_some_and(|(statement, pc)| follows_other(&statement.bytes, pc))
    }

    /// Whether the frame may be running a block that the optimiser has merged with the one that it should. Two
    /// branches have joined again once the statement that contains both has ended.
    fn may_be_elsewhere(&self) -> bool {
        self.run.tracer_state.entries.merged_source(self.height).is_some_and(|merged| {
            let around = self
                .shown
                .1
                .body
                .statements_at(merged.start)
                .filter(|it| it.bytes.end >= merged.end);
            around.last().is_none_or(|it| it.bytes.contains(&self.offset))
        })
    }

    /// The stack as the legacy code generator lays it out.
    pub(super) fn legacy_snapshot(&self) -> Option<Snapshot> {
        let (function, base) = self.function_and_base()?;
        let (pc, program) = (self.frame.pc, &self.frame.program);
        let running = self.function_at(pc)?;
        let starts = |part| slots::starts(self.sources, self.compiled, function, part);
        let is_part = |part| is_same(part, function) || !starts(part).is_empty();
        // At its end a function moves its return values over its arguments.
        let is_whole = program.map.origin_span_at(pc)?.bytes == function.1.bytes;
        let is_leaving =
            (is_whole && self.frame.has_line) || program.map.jump_at(pc) == Jump::Returns;
        // Functions share the code that reverts, and it leaves their arguments where they are.
        let is_reverting = program.opcode(pc) == REVERT;
        let is_placed = is_part(running) && !self.may_be_elsewhere();
        if is_leaving || !(is_placed || is_reverting) || !is_part(self.shown) {
            return None;
        }

        let start = match starts(self.shown)[..] {
            [only] => Some(base + only),
            ref several => several.iter().map(|start| base + start).find(|start| {
                start + self.own_slots() == self.machine.stack.len() && self.is_at_statement()
            }),
        };
        let is_running = is_placed && is_same(running, self.shown);
        let base =
            if is_same(self.shown, function) { Some(base) } else { start.filter(|_| is_running) };
        let locals_base =
            start.filter(|_| is_running).map(|start| start + self.modifier_arguments());
        let is_exact = self.build.codegen == Codegen::Legacy
            || self.is_caller()
            || ends_block(program.opcode(pc));
        let (words, since) = if is_exact {
            (self.machine.stack.to_vec(), None)
        } else {
            let (first, words) = &self.run.tracer_state.entries.block_start;
            (words.clone(), Some(self.source_since(*first)))
        };
        Some(Snapshot { words, base, locals_base, since, has_whole_memory: true })
    }

    /// The source that may have run from the start of the basic block at `first` up to now.
    fn source_since(&self, first: usize) -> Range<usize> {
        let program = &self.frame.program;
        let body = &self.shown.1.body;
        let (first_index, index) = (program.index_of(first), program.index_of(self.frame.pc));
        let before =
            first_index.checked_sub(1).and_then(|index| self.own_span(program.pcs()[index]));
        let (Some(Span { bytes: before, .. }), Some(_)) = (before, self.own_span(self.frame.pc))
        else {
            return self.shown.1.bytes.clone();
        };
        // The optimiser may have started on a later statement before it has finished an earlier one.
        let ran = program.pcs().get(first_index..=index).unwrap_or_default().iter();
        let end = ran
            .filter_map(|&pc| self.own_span(pc))
            .map(|span| span.bytes.start)
            .max()
            .unwrap_or(self.offset);
        let mut statements = body.statements_at(self.offset);
        let start = if before.contains(&self.offset) {
            // A branch or a loop has jumped to one of its parts.
            let is_part = |it: &&Range<usize>| it.start > before.start && it.end <= before.end;
            statements.map(|it| &it.bytes).find(is_part).map_or(before.start, |part| part.start)
        } else if before.end <= self.offset {
            before.end
        } else {
            let around = statements.find(|it| it.is_loop).map(|it| &it.bytes);
            return around
                .filter(|it| it.contains(&before.start))
                .unwrap_or(&self.shown.1.bytes)
                .clone();
        };
        start..end
    }

    /// The source that may have run since the function's entry.
    pub(super) fn source_since_entry(&self) -> Range<usize> {
        let function = self.shown.1;
        let outer_loop = function.body.statements_at(self.offset).find(|it| it.is_loop);
        // The running statement may have made its assignments already, as in `f(++n)`.
        let running = outer_loop.or_else(|| function.body.statements_at(self.offset).last());
        let statement =
            running.map_or(self.offset, |it| function.body.next_statement(it.bytes.end));
        // A modifier may run the body twice, and code with no line of its own may be from anywhere.
        let is_placed = function.modifiers.is_empty()
            && !self.may_be_elsewhere()
            && self.own_span(self.frame.pc).is_some_and(|it| it.bytes != function.bytes);
        let has_begun = self.frame.has_line;
        function.bytes.start..if is_placed || !has_begun { statement } else { function.bytes.end }
    }

    /// Via IR, a function's arguments lie on its return address with the first on top. The optimiser may drop
    /// arguments, which shows as that address being elsewhere. A function with modifiers is split into several.
    pub(super) fn ir_snapshot(&self) -> Option<Snapshot> {
        let (entry, function) =
            self.entry().filter(|(_, it)| is_same(*it, self.shown) && it.1.modifiers.is_empty())?;
        let size = self.size_of(function.0, &function.1.parameters);
        let mut words: Vec<_> = entry.top.as_ref()?.iter().rev().copied().take(size + 1).collect();
        let has_all = words.len() > size && words.pop() == Some(U256::from(entry.return_pc));
        let is_function = function.1.kind == FunctionKind::Function;
        (has_all && is_function).then(|| Snapshot {
            words,
            base: Some(0),
            locals_base: None,
            since: Some(self.source_since_entry()),
            has_whole_memory: self.build.codegen == Codegen::Ir,
        })
    }
}
