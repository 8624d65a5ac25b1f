//! The machine at one step, as text that is safe to show.

use std::{collections::HashMap, rc::Rc};

use serde::Serialize;

use crate::{
    Vm,
    machine::Machine,
    sentences,
    source::SourceFile,
    text::{printable, shortened},
    trail::{Activation, Trail},
};

/// Follows the slots of a variable that may share its one with others, or has several with commas between.
pub(crate) const PART_OF_SLOT: char = '+';

/// All that a front end shows of a step.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// How many instructions have run.
    pub step: u64,
    /// By steps so far, in gas or datoshi. At the end it is all that the run is charged.
    pub gas_used: u64,
    /// At the end, the parts of that which no step was charged.
    pub other_gas: String,
    /// The running call's.
    pub gas_left: u64,
    /// Innermost first. At the end, those of the last instruction.
    pub frames: Vec<Frame>,
    /// Of the chosen frame.
    pub scopes: Vec<Scope>,
    /// The instruction that has just run.
    pub last: Option<Action>,
    /// At the end: how it ended.
    pub outcome: Option<String>,
    /// It ended badly.
    pub has_failed: bool,
}

/// A call under way.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Frame {
    /// Its contract and function.
    pub name: String,
    /// The number of its code.
    pub program: usize,
    /// Its next instruction; in a caller, the call.
    pub pc: usize,
    /// Where that is in the source.
    pub location: Option<Location>,
}

/// A stretch of a source file. Lines and columns count from 1.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Location {
    #[serde(skip)]
    pub file: Rc<SourceFile>,
    pub start: (usize, usize),
    pub end: (usize, usize),
}

impl Location {
    /// Its first line, without the space around it.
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
    /// On a stack, its distance from the top.
    pub name: String,
    /// In the form that is most often meant.
    pub value: String,
    /// Its other form, or its type.
    pub detail: String,
    /// In decimal, if `value` is a number in another form.
    pub number: Option<String>,
    /// The last instruction pushed, moved or wrote it.
    pub is_changed: bool,
    /// In storage that this run has changed, its value at the start.
    pub was: Option<String>,
    /// In storage, for [`Session::go_to_write`](crate::Session::go_to_write).
    pub slot: Option<String>,
}

/// What an instruction did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Action {
    /// As assembly text.
    pub instruction: String,
    /// The number of its code, and its pc.
    pub place: (usize, usize),
    /// In a sentence.
    pub sentence: String,
    /// What it was charged.
    pub gas: u64,
    /// Top first.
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

    /// Stands for those that are left out.
    pub(crate) fn rest(count: impl std::fmt::Display) -> Self {
        Self::new("…", format!("{count} more"))
    }
}

pub(crate) fn frames(trail: &Trail) -> Vec<Frame> {
    let frame = |it: Activation| Frame {
        name: it.name(),
        program: it.program.id,
        pc: it.pc,
        location: it.span().map(|span| Location {
            file: span.file.clone(),
            start: span.start,
            end: span.end,
        }),
    };
    trail.visible().into_iter().map(frame).collect()
}

impl Snapshot {
    pub(crate) fn new(
        vm: Vm,
        current: &dyn Machine,
        previous: Option<&dyn Machine>,
        frame: usize,
    ) -> Self {
        let (trail, ending) = (current.trail(), current.ending());
        let shown = previous.filter(|_| trail.has_ended()).map_or(trail, |it| it.trail());
        let visible = shown.visible();
        let depth = visible.get(frame).or(visible.last()).map_or(0, |it| it.depth);
        let mut scopes = current.scopes(depth);
        let last = previous.and_then(|previous| {
            let ran = previous.trail().stack.last()?;
            let before = previous.scopes(ran.depth);
            let stays = trail
                .stack
                .last()
                .is_none_or(|top| top.depth == ran.depth && top.program.id == ran.program.id);
            let has_stack = scopes.first().is_some_and(|it| it.name == "Stack");
            let after = match frame {
                _ if !has_stack => Vec::new(),
                0 => scopes[0].rows.clone(),
                _ => current.scopes(visible[0].depth).swap_remove(0).rows,
            };
            let action = sentences::action(
                vm,
                ran,
                &trail.last,
                &before[0].rows,
                (stays && has_stack).then_some(&after),
            );
            if !has_stack {
                scopes = outlast(before, std::mem::take(&mut scopes), action.popped.len());
            } else if stays && depth == ran.depth {
                mark_changes(&mut scopes, &before, &action);
            }
            Some(action)
        });
        let is_written =
            |slot: &str| trail.last.written.iter().any(|key| const_hex::encode(key) == slot);
        for row in scopes.iter_mut().flat_map(|it| &mut it.rows) {
            row.is_changed = row.slot.as_ref().map_or(row.is_changed, |slot| {
                match slot.split_once(PART_OF_SLOT) {
                    Some((whole, _)) => {
                        whole.split(',').any(is_written) && (row.is_changed || trail.has_ended())
                    }
                    None => is_written(slot),
                }
            });
        }
        Self {
            step: trail.step,
            gas_used: ending.as_ref().map_or(trail.gas_used, |it| it.gas_used),
            other_gas: ending
                .iter()
                .flat_map(|it| &it.other_gas)
                .filter(|it| it.1 != 0)
                .map(|&(name, gas)| vm.term(gas, name))
                .collect(),
            gas_left: current.gas_left(),
            frames: frames(shown),
            scopes,
            last,
            has_failed: ending.as_ref().is_some_and(|it| it.is_failure),
            outcome: ending.map(|it| printable(&it.text)),
        }
    }

    /// That of this frame; or if it has none, as in a library, that of the nearest caller.
    pub(crate) fn line_of(&self, frame: usize) -> Option<(&Frame, &Location)> {
        self.frames.iter().skip(frame).find_map(|it| Some((it, it.location.as_ref()?)))
    }

    /// None if there is no such scope.
    pub fn rows(&self, scope: &str) -> &[Row] {
        self.scopes.iter().find(|it| it.name == scope).map_or(&[], |it| &it.rows)
    }
}

/// The scopes of the last call, with those that outlast it as they are now.
fn outlast(mut scopes: Vec<Scope>, lasting: Vec<Scope>, popped: usize) -> Vec<Scope> {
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
