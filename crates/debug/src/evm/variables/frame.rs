//! The arguments, return values and locals of one frame.

use std::ops::Range;

use alloy_primitives::{Address, U256, keccak256};
use pila_evm::{Database, FrameView};

use super::{
    Codegen, SolidityBuild,
    slots::{self, Declared, is_same},
    snapshots::Snapshot,
    values::{Reader, show_word},
};
use crate::{
    Row, Scope,
    evm::{
        Layout, Run,
        scopes::{storage_rows, word},
    },
    solidity::{Function, FunctionKind, Location, Sources, Type, Variable, Write},
    source::Span,
    state::{StackFrame, VisibleFrame},
};

/// A frame that runs a Solidity function or modifier.
pub(super) struct Activation<'a, D> {
    pub run: &'a Run<D>,
    pub build: &'a SolidityBuild,
    pub sources: &'a Sources,
    pub compiled: Option<usize>,
    pub frame: &'a StackFrame,
    pub height: usize,
    pub machine: &'a FrameView<'a>,
    /// The function or modifier whose variables are shown.
    pub shown: Declared<'a>,
    /// The offset in it that has been reached.
    pub offset: usize,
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

/// The function's name in the text of a call, such as `c` in `a(b).c(d)`.
fn called_name(call: &str) -> Option<&str> {
    let mut depth = 0;
    let opening = call.strip_suffix(')')?.rfind(|c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth < 0
    })?;
    call[..opening].trim_end().rsplit(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).next()
}

impl<'a, D: Database> Activation<'a, D> {
    pub(super) fn function_at(&self, pc: usize) -> Option<Declared<'a>> {
        let span = self.frame.program.map.origin_span_at(pc)?;
        self.sources.function_at(&span.file, &span.bytes)
    }

    /// An instruction's source, if that is in the shown function.
    pub(super) fn own_span(&self, pc: usize) -> Option<&'a Span> {
        self.function_at(pc).filter(|&it| is_same(it, self.shown))?;
        self.frame.program.map.origin_span_at(pc)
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

    /// Whether the call data has a function's selector, and no contract overrides that function.
    fn is_called(&self, wanted: Declared<'a>) -> bool {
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
            let is_it = |it: &&Function| {
                it.kind == FunctionKind::Function
                    && it.name == wanted.1.name
                    && has_selector(id, it)
            };
            Some((id, functions.find(is_it)?))
        });
        selected.is_some_and(|it| is_same(it, wanted))
    }

    /// Whether no frame of this call below a height has run a statement.
    fn is_first_at(&self, height: usize) -> bool {
        !self.run.state.stack[..height].iter().any(|it| it.depth == self.frame.depth && it.has_line)
    }

    /// Whether the frame is the one that the call data has selected.
    fn is_selected(&self) -> bool {
        self.is_called(self.shown) && self.is_first_at(self.height)
    }

    /// Whether the frame, or one that led to it, has entered another function than the one that was called. The
    /// optimiser keeps one of several functions with equal code, whose parameters may be named in another order.
    fn may_be_other_function(&self) -> bool {
        let stack = &self.run.state.stack;
        let is_other = |height: usize| {
            let entered = self.function_at(self.run.tracer_state.entries.at(height)?.pc)?;
            let is_uncalled =
                |it: Declared<'a>| it.1.kind == FunctionKind::Function && !self.is_called(it);
            if self.is_first_at(height) {
                return Some(is_uncalled(entered));
            }
            // Via IR, the selected function is often placed in the dispatcher, and so is never entered.
            if self.is_first_at(height - 1)
                && self.function_at(stack[height - 1].pc).is_some_and(is_uncalled)
            {
                return Some(true);
            }
            let site = self.frame.program.map.origin_span_at(stack[height - 1].pc)?;
            Some(called_name(site.file.text().get(site.bytes.clone())?)? != entered.1.name)
        };
        let mut heights =
            (1..=self.height).rev().take_while(|&it| stack[it].depth == self.frame.depth);
        heights.any(|height| is_other(height) == Some(true))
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
            Codegen::OptimizedLegacy | Codegen::OptimizedIr if self.may_be_other_function() => None,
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
