//! In unoptimised builds, keeps an instruction on each source line for a debugger to stop at.

use std::collections::HashSet;

use pila_neo_format::{Dialect, legacy, n3};

use crate::ir::{Exit, External, Function, Inst, Op, Origin, Site};

/// Adds a `NOP` to a line such as `break;`, which is only a jump that the back end might remove.
pub(super) fn keep_jumps(function: &mut Function, sites: &[Site], dialect: Dialect) {
    let line_of = |origin: Origin| {
        sites[origin.0].span.as_ref().filter(|it| !it.is_hidden).map(|it| it.start.0)
    };
    let mut with_code = HashSet::new();
    for block in &function.blocks {
        let exit = (!matches!(block.exit, Exit::Jump(_))).then_some(block.exit_origin);
        with_code.extend(block.insts.iter().map(|it| it.origin).chain(exit).filter_map(line_of));
    }
    let code = vec![if dialect == Dialect::N3 { n3::NOP } else { legacy::NOP }];
    let nothing = Op::from(External::Raw { code, is_first_on_top: false });
    for block in &mut function.blocks {
        if line_of(block.exit_origin).is_some_and(|line| !with_code.contains(&line)) {
            block.insts.push(Inst::new(nothing.clone(), Vec::new(), None, block.exit_origin));
        }
    }
}
