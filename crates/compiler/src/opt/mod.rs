//! The optimisation passes, and the order in which they run.
//!
//! Functions are optimised callees first. Each goes through the passes in `improve` repeatedly,
//! until nothing changes. The whole-program passes (`statics`, `parameters` and `entries`) run
//! between such sweeps. `tests/compiler/passes.rs` shows what each pass does to a small program.

mod bytes;
mod dead;
mod entries;
pub(crate) mod facts;
mod flow;
mod inline;
mod lines;
mod objects;
mod parameters;
pub(crate) mod range;
mod simplify;
pub(crate) mod ssa;
mod statics;
mod threading;

use inline::{Inliner, Summary};
use pila_neo_format::Dialect;

use crate::ir::{Function, FunctionId, Program};

/// One pass creates work for another, but seldom for more rounds than this.
const MAX_ROUNDS: usize = 12;

/// How many levels of calls exposed by inlining are themselves considered for inlining.
const INLINING_ROUNDS: usize = 4;

/// Prepares a program for the back end, minimising the GAS that it will cost.
pub(crate) fn optimize(program: &mut Program) {
    let used = entries::used_groups(program);
    each_function(program, &|_| true);
    for _ in 0..4 {
        if !(statics::propagate(program) | parameters::run(program)) {
            break;
        }
        each_function(program, &|_| true);
    }
    statics::split_initializers(program);
    entries::call_initializers(program, &used, true);
    each_function(program, &|_| true);
    if !program.statics.is_empty() {
        entries::localize(program);
        each_function(program, &|_| true);
    }
    for entry in &program.entries {
        bytes::return_slices(&mut program.functions[entry.0], &program.substring_calls);
        dead::run(&mut program.functions[entry.0], program.dialect);
    }
    entries::reserve_statics(program);
    entries::skip_forwarders(program);
}

/// Prepares a program for debugging: the user's methods keep their variables and the order of their
/// code.
pub(crate) fn keep_source(program: &mut Program) {
    entries::call_initializers(program, &entries::used_groups(program), false);
    for function in program.functions.iter_mut().filter(|function| function.source.is_some()) {
        // Legacy has no slots for variables to live in.
        if program.dialect == Dialect::Legacy {
            ssa::promote(function);
        }
        function.inlining = crate::ir::Inlining::Never;
        lines::keep_jumps(function, &program.sites, program.dialect);
        flow::merge_chains(function);
        function.tidy();
        dead::run(function, program.dialect);
    }
    each_function(program, &|function| function.source.is_none());
    entries::reserve_statics(program);
    entries::skip_forwarders(program);
}

/// Optimises the chosen functions, callees first.
fn each_function(program: &mut Program, is_chosen: &dyn Fn(&Function) -> bool) {
    let order = program.reachable();
    let (mut summaries, mut call_counts) =
        (vec![None; program.functions.len()], vec![0; program.functions.len()]);
    order
        .iter()
        .flat_map(|id| program.functions[id.0].callees())
        .for_each(|callee| call_counts[callee.0] += 1);
    for id in order {
        let mut function = std::mem::take(&mut program.functions[id.0]);
        if is_chosen(&function) {
            let mut inliner = Inliner {
                functions: &program.functions,
                summaries: &summaries,
                call_counts: &mut call_counts,
            };
            improve(&mut function, id, program.dialect, &mut inliner);
        }
        summaries[id.0] = Some(Summary::new(id, &function, &summaries));
        program.functions[id.0] = function;
    }
}

fn improve(function: &mut Function, id: FunctionId, dialect: Dialect, inliner: &mut Inliner<'_>) {
    ssa::promote(function);
    flow::run(function);
    let mut inlinings = 0;
    for _ in 0..MAX_ROUNDS {
        let has_inlined = inlinings < INLINING_ROUNDS && inliner.run(function);
        inlinings += usize::from(has_inlined);
        let mut has_changed = has_inlined && (flow::run(function) | true);
        has_changed |= objects::split_params(function) | objects::run(function);
        has_changed |= simplify::run(function, dialect) | flow::run(function);
        has_changed |= threading::run(function, dialect) && (flow::run(function) | true);
        has_changed |= bytes::run(function, dialect) | dead::run(function, dialect);
        has_changed |= flow::run(function) | flow::loop_tail_calls(function, id);
        if !has_changed {
            break;
        }
    }
}
