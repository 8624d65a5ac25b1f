//! The back end: from the optimised IR to a script for N3 or Legacy.
//!
//! For each function, `schedule` decides which values pass directly on the stack. `slots` or
//! `stack` finds a place for the others, and `emit` and `select` produce the instructions.
//! `peephole` and `layout` tidy those, and `linear` joins all functions into one sequence.
//! `share` removes the code that is repeated in it, and `link` encodes it.

mod assertions;
mod code;
mod emit;
mod layout;
mod linear;
mod link;
mod peephole;
mod reuse;
mod schedule;
mod select;
mod share;
mod slots;
mod stack;

use std::collections::BTreeSet;

use code::{Code, Instr, Leave, Routine};
use emit::Analysis;
use linear::Linear;
pub(crate) use link::Script;
use pila_neo_format::{Dialect, n3};
use slots::Slots;

use crate::{
    Error,
    ir::{Exit, Function, Program},
};

/// A static slot's number is one byte.
const MAX_STATICS: usize = 255;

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
        routines
            .push((Routine::Function(id), write(&program.functions[id.0], program, optimizes)?));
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
    if !optimizes {
        return link::link(Linear::new(program.dialect, &routines));
    }
    let shared = share::merge_functions(&mut routines, program);
    let mut code = Linear::new(program.dialect, &routines);
    for piece in &mut code.pieces {
        piece.owner.take_if(|routine| shared.contains(routine));
    }
    share::run(&mut code, &program.sites);
    link::link(code)
}

/// Emits a function in each way that is possible, and keeps the cheapest.
fn write(function: &Function, program: &Program, optimizes: bool) -> Result<Code, Error> {
    let reusing =
        (optimizes && program.dialect == Dialect::N3).then(|| reuse::apply(function)).flatten();
    let versions = [function].into_iter().chain(&reusing);
    let ways = versions.flat_map(|it| with_and_without_slots(it, program, optimizes));
    ways.flatten().min_by_key(Code::cost).ok_or_else(|| {
        Error::new(format!(
            "{} needs more than N3's 255 local variables; split it up",
            function.name
        ))
    })
}

fn with_and_without_slots(
    function: &Function,
    program: &Program,
    optimizes: bool,
) -> [Option<Code>; 2] {
    let dialect = program.dialect;
    let analysis = Analysis::new(function, dialect, optimizes);
    let with = |slots: Option<&Slots>| {
        let mut code = emit::write(&analysis, dialect, slots);
        layout::arrange(&mut code, optimizes.then_some(&program.sites));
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
    [slots.map(|slots| with(Some(&slots))), (!needs_slots).then(|| with(None))]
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
