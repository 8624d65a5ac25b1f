//! The optimisation passes, and the order in which they run.
//!
//! Functions are optimised callees first. Each goes through the passes in `improve` repeatedly,
//! until nothing changes. The whole-program passes (`statics`, `parameters` and `entries`) run
//! between such sweeps, and `finish` runs last.
//! `tests/compiler/passes.rs` shows what each pass does to a small program.

mod bytes;
mod dead;
mod defaults;
mod entries;
mod expand;
pub(crate) mod facts;
mod flow;
mod frames;
mod inline;
mod lines;
mod objects;
mod parameters;
pub(crate) mod range;
mod simplify;
pub(crate) mod ssa;
mod statics;
mod threading;
mod unroll;

use inline::{Inliner, Summary, Waiting};
use pila_neo_format::Dialect;

use crate::ir::{Function, FunctionId, Program};

/// One pass creates work for another, but seldom for more rounds than this.
const MAX_ROUNDS: usize = 12;

/// A round is idle if it changes a function's size by no more than this part of it. Constants that
/// are threaded through a long row of tests, a step in each round, can keep a function changing so.
const NOTICEABLE_SHARE: usize = 200;

/// How many blocks and instructions the idle rounds may go through before the passes give up.
const MAX_IDLE_WORK: usize = 1_500;

/// How many levels of calls exposed by inlining are themselves considered for inlining.
const INLINING_ROUNDS: usize = 4;

/// The inliner takes a conversion or an array as a sign that inlining will pay. So the passes that
/// can remove those within one function wait for the late stage, when inlining is over.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Early,
    Late,
}

/// Prepares a program for the back end, minimising the GAS that it will cost.
pub(crate) fn optimize(program: &mut Program) {
    let used = entries::used_groups(program);
    each_function(program, &|_| true, Waiting::allowed());
    for _ in 0..4 {
        if !(statics::propagate(program) | parameters::run(program)) {
            break;
        }
        each_function(program, &|_| true, Waiting::default());
    }
    statics::split_initializers(program);
    entries::call_initializers(program, &used, true);
    each_function(program, &|_| true, Waiting::default());
    if !program.statics.is_empty() {
        entries::localize(program);
        each_function(program, &|_| true, Waiting::default());
    }
    for entry in &program.entries {
        bytes::return_slices(&mut program.functions[entry.0], &program.substring_calls);
    }
    bytes::pass_constants(program);
    for id in program.reachable() {
        finish(&mut program.functions[id.0], program.dialect);
    }
    entries::reserve_statics(program);
    entries::skip_forwarders(program);
}

/// Prepares a program for debugging: the user's methods keep their variables and the order of their
/// code.
pub(crate) fn keep_source(program: &mut Program) {
    entries::call_initializers(program, &entries::used_groups(program), false);
    for function in program.functions.iter_mut().filter(|function| function.source.is_some()) {
        if program.dialect == Dialect::Legacy {
            frames::keep_variables(function);
        }
        function.inlining = crate::ir::Inlining::Never;
        lines::keep_jumps(function, &program.sites, program.dialect);
        flow::merge_chains(function);
        function.tidy();
        dead::run(function, program.dialect);
    }
    each_function(program, &|function| function.source.is_none(), Waiting::default());
    entries::reserve_statics(program);
    entries::skip_forwarders(program);
}

/// Optimises the chosen functions, callees first.
fn each_function(
    program: &mut Program,
    is_chosen: &dyn Fn(&Function) -> bool,
    mut waiting: Waiting,
) {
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
                waiting: &mut waiting,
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
    repeat(function, |function| {
        let has_inlined = inlinings < INLINING_ROUNDS && inliner.run(function, id);
        inlinings += usize::from(has_inlined);
        let has_changed = has_inlined && (flow::run(function) | true);
        has_changed | clean(function, dialect, Stage::Early) | flow::loop_tail_calls(function, id)
    });
}

/// Runs rounds of passes until one changes nothing, or until they only move code about.
fn repeat(function: &mut Function, mut round: impl FnMut(&mut Function) -> bool) {
    let size = |function: &Function| function.blocks.len() + function.insts().count();
    let mut idle_rounds = 0;
    for _ in 0..MAX_ROUNDS {
        let before = size(function);
        if !round(function) {
            return;
        }
        idle_rounds += usize::from(size(function).abs_diff(before) <= before / NOTICEABLE_SHARE);
        if idle_rounds * before > MAX_IDLE_WORK {
            return;
        }
    }
}

/// Makes a function smaller, once nothing more will be inlined.
fn finish(function: &mut Function, dialect: Dialect) {
    let is_n3 = dialect == Dialect::N3;
    let converge = |function: &mut Function| {
        repeat(function, |function| {
            let has_reshaped = flow::stop_at_failures(function)
                | (is_n3 && defaults::run(function))
                | unroll::run(function);
            has_reshaped | flow::run(function) | clean(function, dialect, Stage::Late)
        })
    };
    converge(function);
    // These hide from the passes above the operations that they replace.
    for expand in [expand::assertions, expand::zero_tests] {
        if is_n3 && expand(function) {
            converge(function);
        }
    }
}

/// One round of the passes that work within a function. Returns whether it changed anything.
fn clean(function: &mut Function, dialect: Dialect, stage: Stage) -> bool {
    let mut has_changed = objects::split_params(function) | objects::run(function);
    has_changed |= simplify::run(function, dialect) | flow::run(function);
    has_changed |= threading::run(function, dialect) && (flow::run(function) | true);
    has_changed |= bytes::run(function, dialect, stage) | dead::run(function, dialect);
    has_changed | flow::run(function)
}
