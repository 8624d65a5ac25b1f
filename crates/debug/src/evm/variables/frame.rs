//! The arguments, return values and locals of one frame.

use std::ops::Range;

use alloy_primitives::{Address, U256, keccak256};
use pila_evm::{Database, FrameView, opcode::JUMPDEST};

use super::{
    Codegen, SolidityBuild,
    entries::{Entry, ends_block},
    slots::{self, Declared, is_same},
    values::{Reader, show_word},
};
use crate::{
    Row, Scope,
    evm::{
        Layout, Run,
        scopes::{storage_rows, word},
    },
    solidity::{Function, FunctionKind, Location, Sources, Type, Variable, Write},
    source::{Jump, Span},
    state::{StackFrame, VisibleFrame},
};

/// A variable's stack slots as they were at some earlier point, with the source that may have run since.
struct Snapshot {
    /// The stack then, bottom first.
    words: Vec<U256>,
    /// The slot of the first argument of the function or modifier.
    base: Option<usize>,
    /// The slot of its first local.
    locals_base: Option<usize>,
    /// `None` if that point is now.
    since: Option<Range<usize>>,
    /// Whether memory holds all that the source has stored there.
    has_whole_memory: bool,
}

/// A frame that runs a Solidity function or modifier.
struct Activation<'a, D> {
    run: &'a Run<D>,
    build: &'a SolidityBuild,
    sources: &'a Sources,
    compiled: Option<usize>,
    frame: &'a StackFrame,
    height: usize,
    machine: &'a FrameView<'a>,
    /// The function or modifier whose variables are shown.
    shown: Declared<'a>,
    /// The offset in it that has been reached.
    offset: usize,
}

/// The scopes `Arguments`, `Return values` and `Locals`, without those that are empty.
pub(in crate::evm) fn scopes<D: Database>(
    run: &Run<D>,
    visible: &VisibleFrame,
) -> Option<Vec<Scope>> {
    let frame = run.state.stack.get(visible.height)?;
    let build = run.shared.contracts.all[frame.program.contract?].solidity.as_deref()?;
    let (sources, compiled) = build.parsed();
    let line = visible.frame.span()?;
    let shown = sources.function_at(&line.file, &line.bytes)?;
    let machine = &run.paused.frame(frame.depth)?;
    let mut activation = Activation {
        run,
        build,
        sources,
        compiled,
        frame,
        height: visible.height,
        machine,
        shown,
        offset: line.bytes.start,
    };
    if let Some(own) = activation.own_span(frame.pc).filter(|span| span.bytes != shown.1.bytes) {
        activation.offset = own.bytes.start;
    }
    Some(activation.scopes())
}

impl<'a, D: Database> Activation<'a, D> {
    fn function_at(&self, pc: usize) -> Option<Declared<'a>> {
        let span = self.frame.program.map.origin_span_at(pc)?;
        self.sources.function_at(&span.file, &span.bytes)
    }

    /// An instruction's source, if that is in the shown function.
    fn own_span(&self, pc: usize) -> Option<&'a Span> {
        self.function_at(pc).filter(|&it| is_same(it, self.shown))?;
        self.frame.program.map.origin_span_at(pc)
    }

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

    fn size_of(&self, container: usize, variables: &[Variable]) -> usize {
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

    /// The stack as the legacy code generator lays it out.
    fn legacy_snapshot(&self) -> Option<Snapshot> {
        let (function, base) = self.function_and_base()?;
        let (pc, program) = (self.frame.pc, &self.frame.program);
        let running = self.function_at(pc)?;
        let starts = |part| slots::starts(self.sources, self.compiled, function, part);
        let is_part = |part| is_same(part, function) || !starts(part).is_empty();
        // At its end a function moves its return values over its arguments.
        let is_whole = program.map.origin_span_at(pc)?.bytes == function.1.bytes;
        let is_leaving =
            (is_whole && self.frame.has_line) || program.map.jump_at(pc) == Jump::Returns;
        if is_leaving || !is_part(running) || !is_part(self.shown) {
            return None;
        }

        let start = match starts(self.shown)[..] {
            [only] => Some(base + only),
            ref several => several.iter().map(|start| base + start).find(|start| {
                start + self.own_slots() == self.machine.stack.len() && self.is_at_statement()
            }),
        };
        let is_running = is_same(running, self.shown);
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
    fn source_since_entry(&self) -> Range<usize> {
        let function = self.shown.1;
        let outer_loop = function.body.statements_at(self.offset).find(|it| it.is_loop);
        let statement = outer_loop.map(|it| it.bytes.end).unwrap_or(self.offset);
        // A modifier may run the body twice, and code with no line of its own may be from anywhere.
        let is_placed = function.modifiers.is_empty()
            && self.own_span(self.frame.pc).is_some_and(|it| it.bytes != function.bytes);
        let has_begun = self.frame.has_line;
        function.bytes.start..if is_placed || !has_begun { statement } else { function.bytes.end }
    }

    /// Via IR, a function's arguments lie on its return address with the first on top. The optimiser may drop
    /// arguments, which shows as that address being elsewhere. A function with modifiers is split into several.
    fn ir_snapshot(&self) -> Option<Snapshot> {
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

    /// Whether a variable, or what it refers to, may have changed in a range of the source.
    fn may_change(&self, variable: &Variable, bytes: &Range<usize>) -> bool {
        let is_reference = matches!(variable.location, Location::Memory | Location::Storage);
        let changes = |write: &Write| match write {
            Write::Variable(name) if *name == variable.name => true,
            // It may be a state variable, which a reference to storage can point into.
            Write::Variable(_) => variable.location == Location::Storage,
            Write::Indirect => is_reference,
        };
        self.shown.1.body.writes.iter().any(|(at, write)| bytes.contains(at) && changes(write))
    }

    /// The rows of a variable at a slot of a snapshot.
    fn read(&self, snapshot: &Snapshot, variable: &Variable, slot: usize) -> Option<Vec<Row>> {
        let kind = self.sources.resolve(self.shown.0, &variable.kind);
        let words = snapshot.words.get(slot..slot + kind.stack_size(variable.location))?;
        if snapshot.since.as_ref().is_some_and(|bytes| self.may_change(variable, bytes)) {
            return None;
        }
        let offset = |word: U256| u32::try_from(word).ok().map(|offset| offset as usize);
        let reader = |data| Reader::new(self.sources, variable.location, data);
        let value = match (variable.location, words) {
            (Location::Storage, &[slot]) if kind != Type::Unknown => {
                let layout =
                    Layout::of_variables(self.sources, vec![(variable.name.clone(), kind)], slot);
                let head = self.row(variable, format!("storage slot {}", word("", slot).value));
                let parts = storage_rows(self.run, self.machine.call.address, &layout);
                let has_head = parts.first().is_some_and(|row| row.name == variable.name);
                return Some((!has_head).then_some(head).into_iter().chain(parts).collect());
            }
            (Location::Memory, &[at]) if snapshot.has_whole_memory => {
                reader(self.machine.memory).referenced(&kind, offset(at)?, 0)?
            }
            (Location::Calldata, &[at]) => {
                reader(self.machine.call.input).referenced(&kind, offset(at)?, 0)?
            }
            (Location::Calldata, &[at, length]) => {
                reader(self.machine.call.input).sequence(&kind, offset(at)?, offset(length)?, 0)?
            }
            (Location::Value, &[address, selector]) => {
                format!("{selector:#010x} of {}", Address::from_word(address.into()))
            }
            (Location::Value, &[word]) => show_word(self.sources, &kind, word),
            _ => return None,
        };
        Some(vec![self.row(variable, value)])
    }

    fn row(&self, variable: &Variable, value: impl ToString) -> Row {
        let location = match variable.location {
            Location::Value => "",
            Location::Memory => " memory",
            Location::Storage => " storage",
            Location::Calldata => " calldata",
        };
        Row::new(&variable.name, value).with_detail(format!("{}{location}", variable.kind))
    }

    /// Whether the frame is the one that the call data has selected: the function has that selector, no
    /// contract overrides it, and no other frame of this call has run a statement.
    fn is_selected(&self) -> bool {
        let has_selector = |container, function: &Function| {
            let kinds =
                function.parameters.iter().map(|it| self.sources.resolve(container, &it.kind));
            let signature =
                self.sources.signature(kinds, 0).map(|list| format!("{}{list}", function.name));
            signature.is_some_and(|it| self.machine.call.input.starts_with(&keccak256(it)[..4]))
        };
        let order = self.compiled.and_then(|compiled| self.sources.linearization(compiled));
        let selected = order.iter().flat_map(|order| order.iter()).find_map(|&id| {
            let mut functions = self.sources.container(id).functions.iter();
            Some((
                id,
                functions.find(|it| {
                    it.kind == FunctionKind::Function
                        && it.name == self.shown.1.name
                        && has_selector(id, it)
                })?,
            ))
        });
        let mut callers =
            self.run.state.stack[..self.height].iter().filter(|it| it.depth == self.frame.depth);
        selected.is_some_and(|it| is_same(it, self.shown)) && !callers.any(|it| it.has_line)
    }

    /// An argument of the selected function, from the call data.
    fn decode(&self, index: usize) -> Option<Vec<Row>> {
        let (container, function) = self.shown;
        let variable = &function.parameters[index];
        if self.may_change(variable, &self.source_since_entry()) || !self.is_selected() {
            return None;
        }
        // A modifier gets a reference to memory too, and may change what it refers to.
        if variable.location == Location::Memory && !function.modifiers.is_empty() {
            return None;
        }
        let reader =
            Reader::new(self.sources, Location::Calldata, self.machine.call.input.get(4..)?);
        let kind = |it: &Variable| self.sources.resolve(container, &it.kind);
        let at = function.parameters[..index].iter().map(|it| reader.head_size(&kind(it))).sum();
        Some(vec![self.row(variable, reader.part(&kind(variable), 0, at, 0)?)])
    }

    fn scopes(&self) -> Vec<Scope> {
        let (container, function) = self.shown;
        let snapshot = match self.build.codegen {
            Codegen::Legacy | Codegen::OptimizedLegacy => self.legacy_snapshot(),
            Codegen::Ir | Codegen::OptimizedIr => self.ir_snapshot(),
            Codegen::Unknown => None,
        };
        let snapshot = snapshot.as_ref();
        let is_plain = matches!(self.build.codegen, Codegen::Legacy | Codegen::Unknown);
        let missing = if is_plain { "(not known here)" } else { "(optimised out)" };
        // Each of `variables` comes with whether the snapshot has it. `otherwise` is another way to its value.
        let rows = |variables: Vec<(&Variable, bool)>,
                    first: Option<usize>,
                    otherwise: &dyn Fn(usize) -> Option<Vec<Row>>| {
            let mut slot = first;
            let mut rows = Vec::new();
            for (index, (variable, is_there)) in variables.into_iter().enumerate() {
                let read = || self.read(snapshot.filter(|_| is_there)?, variable, slot?);
                if !variable.name.is_empty() {
                    rows.extend(
                        read()
                            .or_else(|| otherwise(index))
                            .unwrap_or_else(|| vec![self.row(variable, missing)]),
                    );
                }
                slot = slot.map(|slot| slot + slots::size_of(self.sources, container, [variable]));
            }
            rows
        };

        let since = snapshot.and_then(|it| it.since.as_ref());
        let base = snapshot.and_then(|it| it.base);
        let is_legacy = matches!(self.build.codegen, Codegen::Legacy | Codegen::OptimizedLegacy);
        let body = &function.body;
        let is_in_modifier =
            self.function_at(self.frame.pc).is_some_and(|it| it.1.kind == FunctionKind::Modifier);
        let has_results = body.bytes.contains(&self.offset) || is_in_modifier;
        let had_results = is_legacy && since.is_none_or(|it| it.start > body.bytes.start);
        // A modifier's arguments are pushed in the basic block that runs its first statement.
        let had_arguments = function.kind == FunctionKind::Function
            || since.is_none_or(|it| it.start > body.bytes.start);
        let results = function.results.iter().filter(|_| has_results).map(|it| (it, had_results));
        let locals = body
            .locals_at(self.offset)
            .map(|it| (&it.variable, since.is_none_or(|since| it.scope.start <= since.start)));
        let results_base = base.map(|base| base + self.size_of(container, &function.parameters));
        let scopes = [
            (
                "Arguments",
                rows(
                    function.parameters.iter().map(|it| (it, had_arguments)).collect(),
                    base,
                    &|index| self.decode(index),
                ),
            ),
            ("Return values", rows(results.collect(), results_base, &|_| None)),
            ("Locals", rows(locals.collect(), snapshot.and_then(|it| it.locals_base), &|_| None)),
        ];
        scopes
            .into_iter()
            .filter(|(_, rows)| !rows.is_empty())
            .map(|(name, rows)| Scope { name, rows })
            .collect()
    }
}
