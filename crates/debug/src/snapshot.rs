//! The machine at one step, as text. Control characters are escaped here, so front ends can show
//! every string as it is.

use std::{collections::HashMap, rc::Rc};

use itertools::Itertools;
use serde::Serialize;

use crate::{
    Vm,
    machine::Machine,
    sentences,
    source::SourceFile,
    state::{ExecutionState, VisibleFrame},
    text::{printable, shortened},
};

/// In [`Row::slot`], separates the storage keys from the variable's name. It is present when a
/// variable may share its slot with others, or spans several slots, whose keys are joined by
/// commas.
pub(crate) const PART_OF_SLOT: char = '+';

/// Everything that a front end shows of one step.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// How many instructions have run.
    pub step: u64,
    /// The gas or datoshi used by the steps so far, without state gas. At the end, the total that the run is
    /// charged.
    pub gas_used: u64,
    /// The EVM's state gas so far, under rules that have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_gas: Option<u64>,
    /// At the end, the parts of `gas_used` beyond the steps' own gas, such as intrinsic gas.
    pub other_gas: String,
    /// The gas left in the running call.
    pub gas_left: u64,
    /// The call stack, innermost first. At the end, the call stack of the last instruction.
    pub frames: Vec<Frame>,
    /// The scopes of the chosen frame.
    pub scopes: Vec<Scope>,
    /// The instruction that has just run.
    pub last: Option<Action>,
    /// The run's outcome, once it has ended.
    pub outcome: Option<String>,
    /// Whether the run has ended in a revert, a halt or a fault.
    pub has_failed: bool,
}

/// A frame of the call stack.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Frame {
    /// The contract and the function.
    pub name: String,
    /// In [`Session::failure`](crate::Session::failure): a Solidity function's arguments, as `to: 0x…, value: 5`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<String>,
    /// The id of the code that the frame runs.
    pub program: usize,
    /// The next instruction. In a caller, the instruction that made the call.
    pub pc: usize,
    /// The source location of `pc`.
    pub location: Option<Location>,
}

/// A range in a source file. Lines and columns count from 1.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Location {
    #[serde(skip)]
    pub file: Rc<SourceFile>,
    pub start: (usize, usize),
    pub end: (usize, usize),
}

impl Location {
    /// The range's first line, trimmed.
    pub fn text(&self) -> String {
        shortened(&printable(self.file.line(self.start.0).unwrap_or_default().trim()), 120)
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        (&self.file.path, self.start, self.end) == (&other.file.path, other.start, other.end)
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", printable(self.file.name()), self.start.0)
    }
}

/// A part of the machine, such as `Stack` or `Storage`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct Scope {
    pub name: &'static str,
    pub rows: Vec<Row>,
}

/// An item, a variable, a slot or a word of memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    /// The row's name. For a stack item, its distance from the top.
    pub name: String,
    /// The value, in its most likely form: decimal for an amount, hex for a hash.
    pub value: String,
    /// The value in its other form, or its type.
    pub detail: String,
    /// The value in decimal, if `value` shows a number in another form.
    pub number: Option<String>,
    /// Whether the last instruction pushed, moved or wrote the value.
    pub is_changed: bool,
    /// For storage that this run has changed, the value at the start of the run.
    pub was: Option<String>,
    /// For storage, the key to pass to [`Session::go_to_write`](crate::Session::go_to_write).
    pub slot: Option<String>,
}

/// What an instruction did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Action {
    /// The instruction as assembly text.
    pub instruction: String,
    /// The id of the instruction's code, and its pc.
    pub place: (usize, usize),
    /// A sentence that describes the effect.
    pub sentence: String,
    /// The gas or datoshi charged.
    pub gas: u64,
    /// The EVM's state gas that was charged, or if negative given back.
    #[serde(skip_serializing_if = "crate::calls::is_zero")]
    pub state_gas: i64,
    /// The items popped, top first.
    pub popped: Vec<String>,
    /// How many items at the top of the stack are new.
    pub pushed: usize,
}

impl Row {
    pub(crate) fn new(name: impl ToString, value: impl ToString) -> Self {
        Self {
            name: printable(&name.to_string()),
            value: printable(&value.to_string()),
            ..Self::default()
        }
    }

    pub(crate) fn with_detail(self, detail: impl AsRef<str>) -> Self {
        Self { detail: printable(detail.as_ref()), ..self }
    }

    /// A row that stands for `count` omitted rows.
    pub(crate) fn rest(count: impl std::fmt::Display) -> Self {
        Self::new("…", format!("{count} more"))
    }
}

pub(crate) fn frames(state: &ExecutionState) -> Vec<Frame> {
    let frame = |VisibleFrame { frame: it, .. }| Frame {
        name: it.name(),
        arguments: None,
        program: it.program.id,
        pc: it.pc,
        location: it.span().map(|span| Location {
            file: span.file.clone(),
            start: span.start,
            end: span.end,
        }),
    };
    state.visible().into_iter().map(frame).collect()
}

/// [`frames`], with their arguments.
pub(crate) fn frames_with_arguments(machine: &dyn Machine) -> Vec<Frame> {
    const WIDTH: usize = 80;
    let with_arguments = |(frame, visible): (Frame, VisibleFrame)| {
        let rows = machine.variables(&visible).into_iter().find(|scope| scope.name == "Arguments");
        // A reference to storage has a row for each of its parts too.
        let whole = rows
            .into_iter()
            .flat_map(|scope| scope.rows)
            .filter(|row| !row.name.contains(['.', '[']));
        let listed =
            whole.map(|row| format!("{}: {}", row.name, shortened(&row.value, WIDTH))).join(", ");
        Frame { arguments: Some(listed).filter(|it| !it.is_empty()), ..frame }
    };
    frames(machine.state()).into_iter().zip(machine.state().visible()).map(with_arguments).collect()
}

impl Snapshot {
    pub(crate) fn new(
        vm: Vm,
        current: &dyn Machine,
        previous: Option<&dyn Machine>,
        frame: usize,
    ) -> Self {
        let (state, result) = (current.state(), current.result());
        let shown = previous.filter(|_| state.has_ended()).map_or(state, |it| it.state());
        let visible = shown.visible();
        let chosen = visible.get(frame).or(visible.last());
        let depth = chosen.map_or(0, |it| it.frame.depth);
        let mut scopes = current.scopes(depth);
        let last = previous.and_then(|previous| {
            let ran = previous.state().stack.last()?;
            let before = previous.scopes(ran.depth);
            let stays = state
                .stack
                .last()
                .is_none_or(|top| top.depth == ran.depth && top.program.id == ran.program.id);
            let has_stack = scopes.first().is_some_and(|it| it.name == "Stack");
            let after = match frame {
                _ if !has_stack => Vec::new(),
                0 => scopes[0].rows.clone(),
                _ => current.scopes(visible[0].frame.depth).swap_remove(0).rows,
            };
            let action = sentences::action(
                vm,
                ran,
                &state.last,
                &before[0].rows,
                (stays && has_stack).then_some(&after),
            );
            if !has_stack {
                scopes =
                    merge_final_scopes(before, std::mem::take(&mut scopes), action.popped.len());
            } else if stays && depth == ran.depth {
                mark_changes(&mut scopes, &before, &action);
            }
            Some(action)
        });
        if let Some(chosen) = chosen {
            let variables = match previous {
                Some(previous) if state.has_ended() => previous.variables(chosen),
                _ => current.variables(chosen),
            };
            let at = scopes.len().min(1);
            scopes.splice(at..at, variables);
        }
        let is_written =
            |slot: &str| state.last.written.iter().any(|key| const_hex::encode(key) == slot);
        for row in scopes.iter_mut().flat_map(|it| &mut it.rows) {
            row.is_changed = row.slot.as_ref().map_or(row.is_changed, |slot| {
                match slot.split_once(PART_OF_SLOT) {
                    Some((whole, _)) => {
                        whole.split(',').any(is_written) && (row.is_changed || state.has_ended())
                    }
                    None => is_written(slot),
                }
            });
        }
        let state_gas = state.state_gas.map(|gas| ("state", gas as i64));
        Self {
            step: state.step,
            state_gas: state.state_gas,
            gas_used: result.as_ref().map_or(state.gas_used, |it| it.gas_used),
            other_gas: result
                .iter()
                .flat_map(|it| it.other_gas.iter().copied().chain(state_gas))
                .filter(|it| it.1 != 0)
                .map(|(name, gas)| vm.term(gas, name))
                .collect(),
            gas_left: current.gas_left(),
            frames: frames(shown),
            scopes,
            last,
            has_failed: result.as_ref().is_some_and(|it| it.is_failure),
            outcome: result.map(|it| printable(&it.text)),
        }
    }

    /// The source location of a frame, or of its nearest caller that has one. Library code has
    /// none.
    pub(crate) fn line_of(&self, frame: usize) -> Option<(&Frame, &Location)> {
        self.frames.iter().skip(frame).find_map(|it| Some((it, it.location.as_ref()?)))
    }

    /// The rows of the scope with this name. They are empty if there is no such scope.
    pub fn rows(&self, scope: &str) -> &[Row] {
        self.scopes.iter().find(|it| it.name == scope).map_or(&[], |it| &it.rows)
    }
}

/// The scopes to show after the run has ended: those of the last instruction's frame, less the
/// items that it popped, and with storage and events in their final state.
fn merge_final_scopes(mut scopes: Vec<Scope>, lasting: Vec<Scope>, popped: usize) -> Vec<Scope> {
    scopes[0].rows.drain(..popped);
    scopes[0].rows.iter_mut().enumerate().for_each(|(index, row)| row.name = index.to_string());
    for scope in lasting {
        scopes
            .iter_mut()
            .filter(|it| it.name == scope.name)
            .for_each(|it| it.rows.clone_from(&scope.rows));
    }
    scopes
}

fn mark_changes(scopes: &mut [Scope], before: &[Scope], action: &Action) {
    let [stack, others @ ..] = scopes else { return };
    let old = before[0].rows.iter().skip(action.popped.len());
    stack.rows.iter_mut().take(action.pushed).for_each(|row| row.is_changed = true);
    for (row, old) in stack.rows.iter_mut().skip(action.pushed).zip(old) {
        row.is_changed = row.value != old.value;
    }
    // Storage is marked by its writes: a slot that is read for the first time is new, but not changed.
    for scope in others.iter_mut().filter(|it| !["Context", "Storage"].contains(&it.name)) {
        let rows = before.iter().filter(|it| it.name == scope.name).flat_map(|it| &it.rows);
        let old: HashMap<_, _> = rows.map(|row| (&row.name, &row.value)).collect();
        scope
            .rows
            .iter_mut()
            .for_each(|row| row.is_changed = old.get(&row.name) != Some(&&row.value));
    }
}
