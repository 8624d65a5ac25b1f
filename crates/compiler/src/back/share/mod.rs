//! Makes the script smaller by keeping one copy of code that occurs several times.
//!
//! `tails` lets equal endings jump to one copy, which costs 2 units. `outline` turns other repeated
//! sequences into subroutines, which costs 512. `budget` decides where a run can afford either.

mod budget;
mod functions;
mod islands;
mod outline;
mod repeats;
mod tails;
#[cfg(test)]
mod tests;

pub(super) use functions::merge_functions;
use pila_neo_format::{Dialect, Instruction};

use super::{assertions, linear::Linear};
use crate::ir::Site;

pub(super) fn run(code: &mut Linear, sites: &[Site]) {
    // An assertion without a message is a single byte, which no jump to a shared one can beat.
    assertions::rejoin(code, false);
    tails::merge(code, sites);
    assertions::rejoin(code, true);
    // Legacy charges nothing for a script's size, and has just one size of jump.
    if code.dialect == Dialect::N3 {
        let bodies = outline::run(code);
        islands::run(code, bodies);
    }
}

fn instructions(dialect: Dialect, bytes: &[u8]) -> impl Iterator<Item = Instruction<'_>> {
    let at = move |position: usize| {
        dialect.decode(bytes, position).ok().filter(|_| position < bytes.len())
    };
    std::iter::successors(at(0), move |last| at(last.end))
}

fn jump_target(instruction: &Instruction<'_>) -> Option<i64> {
    instruction.fields().find_map(|(field, bytes)| instruction.target(field, bytes))
}
