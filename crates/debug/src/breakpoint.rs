//! Breakpoints: parsing them, and matching them against a step.

use std::{fmt, rc::Rc};

use crate::{
    Vm,
    source::{SourceFile, SourceMap},
    state::ExecutionState,
    text::printable,
};

/// A place or an event to stop at. [`Session::breakpoint`](crate::Session::breakpoint) makes one from text.
#[derive(Clone, Debug)]
pub enum Breakpoint {
    /// Before the instruction at this pc, in the code with this id, or in any code if the id is
    /// `None`.
    Pc(Option<usize>, usize),
    /// Before this opcode.
    Opcode(Vm, u8),
    /// Before this line.
    Line(Rc<SourceFile>, usize),
    /// After a write to storage.
    Write,
    /// After an event.
    Event,
    /// Before a `REVERT` or a `THROW`.
    Revert,
    /// Before an instruction that halts its call or faults.
    Fault,
}

impl fmt::Display for Breakpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pc(_, pc) => write!(f, "pc {pc}"),
            Self::Opcode(vm, byte) => f.write_str(&vm.mnemonic(*byte)),
            Self::Line(file, line) => write!(f, "{}:{line}", printable(file.name())),
            Self::Write => f.write_str("write"),
            Self::Event => f.write_str("event"),
            Self::Revert => f.write_str("revert"),
            Self::Fault => f.write_str("fault"),
        }
    }
}

impl PartialEq for Breakpoint {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Pc(a, x), Self::Pc(b, y)) => x == y && (a == b || a.is_none() || b.is_none()),
            (Self::Line(a, x), Self::Line(b, y)) => x == y && a.path == b.path,
            _ => self.to_string() == other.to_string(),
        }
    }
}

impl Breakpoint {
    pub(crate) fn parse(text: &str, vm: Vm, maps: &[Rc<SourceMap>]) -> Result<Self, String> {
        let text = text.trim();
        let number = |digits: &str| match digits.strip_prefix("0x") {
            Some(digits) => usize::from_str_radix(digits, 16).ok(),
            None => digits.parse().ok(),
        };
        let lower = text.to_lowercase();
        let events = [Self::Write, Self::Event, Self::Revert, Self::Fault];
        if let Some(event) = events.into_iter().find(|it| it.to_string() == lower) {
            Ok(event)
        } else if let Some(pc) =
            number(lower.trim_start_matches("pc").trim_start_matches([' ', ':', '=']))
        {
            Ok(Self::Pc(None, pc))
        } else if let Some((file, Ok(line))) =
            text.rsplit_once(':').map(|(file, line)| (file, line.trim().parse()))
        {
            Self::on_line(file.trim(), line, maps)
        } else {
            vm.opcode_named(text).map(|byte| Self::Opcode(vm, byte)).ok_or_else(|| {
                format!("{text:?} is no pc, opcode of the {} machine, FILE:LINE, write, event, revert or fault", vm.name())
            })
        }
    }

    /// A breakpoint at the first line from `line` on that has code, without leaving the enclosing
    /// function.
    pub(crate) fn on_line(path: &str, line: usize, maps: &[Rc<SourceMap>]) -> Result<Self, String> {
        let mut files: Vec<&Rc<SourceFile>> =
            maps.iter().flat_map(|map| map.statements()).map(|span| &span.file).collect();
        files.sort_by_key(|file| &file.path);
        files.dedup_by_key(|file| &file.path);
        files.retain(|file| file.is_named(path));
        let file = match files[..] {
            [file] => file,
            [] => return Err(format!("no code is known to come from {path}")),
            [first, second, ..] => {
                return Err(format!("{path:?} may be {} or {}", first.path, second.path));
            }
        };
        let spans =
            maps.iter().flat_map(|map| map.statements()).filter(|span| span.file.path == file.path);
        let function_spans = maps.iter().flat_map(|map| map.function_spans());
        let holders = function_spans.filter(|it| it.file.path == file.path && it.start.0 <= line);
        let last = holders.map(|it| it.end.0).filter(|&end| end >= line).min();
        let lines = line..=last.unwrap_or(usize::MAX);
        let found = spans.map(|span| span.start.0).filter(|start| lines.contains(start)).min();
        let within = if last.is_some() { " in that function" } else { "" };
        found
            .map(|line| Self::Line(file.clone(), line))
            .ok_or_else(|| format!("{} has no code at or after line {line}{within}", file.name()))
    }

    pub(crate) fn is_failure(&self) -> bool {
        matches!(self, Self::Revert | Self::Fault)
    }

    /// The step to stop at, if the breakpoint matches this state.
    #[inline]
    pub(crate) fn hit(&self, state: &ExecutionState) -> Option<u64> {
        let top = state.stack.last();
        let is_here = match self {
            Self::Pc(program, pc) => {
                top.is_some_and(|it| it.pc == *pc && program.is_none_or(|id| id == it.program.id))
            }
            Self::Opcode(_, byte) => top.is_some_and(|it| it.opcode() == *byte),
            Self::Line(file, line) => {
                state.starts_line
                    && top?
                        .span()
                        .is_some_and(|it| it.start.0 == *line && it.file.path == file.path)
            }
            Self::Write => !state.last.written.is_empty(),
            Self::Event => state.last.has_event,
            // Stop before the failing instruction: its frame is gone after it.
            Self::Revert => return state.last.has_reverted.then(|| state.step - 1),
            Self::Fault => return state.last.fault.as_ref().and(state.step.checked_sub(1)),
        };
        is_here.then_some(state.step)
    }
}
