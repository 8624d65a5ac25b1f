//! The back end: from the optimised IR to a script for N3 or Legacy.
//!
//! For each function, `schedule` decides which values pass directly on the stack. `slots` or
//! `stack` finds a place for the others, and `emit` and `select` produce the instructions.
//! `peephole` and `layout` tidy those, and `link` joins all functions into one script.

mod code;
mod emit;
mod layout;
mod link;
mod peephole;
mod schedule;
mod select;
mod slots;
mod stack;

use std::{collections::BTreeSet, ops::Range};

use code::{Code, Instr, Leave, Routine};
use emit::Analysis;
pub(crate) use link::Script;
use pila_neo_format::{Dialect, n3};
use schedule::Schedule;
use slots::Slots;

use crate::{
    Error,
    ir::{Exit, Function, FunctionId, Origin, Program},
    opt::facts::Facts,
};

/// A static slot's number is one byte.
const MAX_STATICS: usize = 255;

impl Script {
    /// The start and the source location of each instruction in `range`.
    pub fn origins_in(&self, range: &Range<usize>) -> &[(usize, Origin)] {
        let index = |position: usize| self.origins.partition_point(|it| it.0 < position);
        &self.origins[index(range.start)..index(range.end)]
    }

    pub fn functions(&self) -> impl Iterator<Item = (Option<FunctionId>, Range<usize>)> {
        let id =
            |routine: Routine| if let Routine::Function(id) = routine { Some(id) } else { None };
        self.ranges.iter().map(move |(routine, range)| (id(*routine), range.clone()))
    }
}

pub(crate) fn assemble(program: &Program, optimizes: bool) -> Result<Script, Error> {
    if program.dialect == Dialect::N3 && program.statics.len() > MAX_STATICS {
        return Err(Error::new(format!(
            "it uses more than N3's {MAX_STATICS} static fields; put some in an array"
        )));
    }
    // Callers come first, as Legacy starts at the script's first byte.
    let mut functions = program.reachable_from(program.entries.iter().rev().copied());
    functions.reverse();
    let mut routines = Vec::new();
    for id in functions {
        routines.push((
            Routine::Function(id),
            write(&program.functions[id.0], program.dialect, optimizes)?,
        ));
    }
    let instrs = routines.iter().flat_map(|it| &it.1.chunks).flat_map(|chunk| &chunk.instrs);
    let widths: BTreeSet<_> = instrs
        .filter_map(|it| match it.0 {
            Instr::Call(Routine::Wrap(width)) | Instr::TailCall(Routine::Wrap(width)) => {
                Some(width)
            }
            _ => None,
        })
        .collect();
    for width in widths {
        let mut code = Code::new(program.dialect);
        select::wrap_signed(&mut code, width);
        code.op(n3::RET);
        routines.push((Routine::Wrap(width), code));
    }
    link::link(program.dialect, &routines)
}

/// Emits a function both with slots and without, if both are possible, and keeps the cheaper.
fn write(function: &Function, dialect: Dialect, optimizes: bool) -> Result<Code, Error> {
    let schedule = Schedule::new(function);
    let facts = Facts::new(function, dialect);
    let analysis = Analysis { function, schedule, facts, depths: function.loop_depths() };
    let with = |slots: Option<&Slots>| {
        let mut code = emit::write(&analysis, dialect, slots);
        layout::arrange(&mut code, optimizes);
        if optimizes && slots.is_none() {
            jump_to_tail_calls(&mut code);
        }
        code
    };
    let slots = (dialect == Dialect::N3)
        .then(|| Slots::allocate(function, &analysis.schedule, &analysis.depths))
        .flatten();
    let needs_slots = !function.variables.is_empty()
        || function.blocks.iter().any(|it| matches!(it.exit, Exit::Guard(..)));
    let ways = [slots.map(|slots| with(Some(&slots))), (!needs_slots).then(|| with(None))];
    let too_many = || {
        Error::new(format!(
            "{} needs more than N3's 255 local variables; split it up",
            function.name
        ))
    };
    ways.into_iter().flatten().min_by_key(Code::cost).ok_or_else(too_many)
}

/// Turns tail calls into jumps. That is only valid in a function without slots, since a context can
/// run `INITSLOT` just once.
fn jump_to_tail_calls(code: &mut Code) {
    for chunk in code.chunks.iter_mut().filter(|chunk| chunk.leave == Leave::Stop) {
        if let [.., (call @ Instr::Call(_), _), (Instr::Op(n3::RET), _)] = &mut chunk.instrs[..]
            && let Instr::Call(routine) = *call
        {
            *call = Instr::TailCall(routine);
            chunk.instrs.pop();
        }
    }
}
