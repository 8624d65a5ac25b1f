//! Keeps one copy of functions that have the same code, as a generic method's instantiations often do.

use std::collections::{HashMap, HashSet};

use crate::{
    back::code::{Code, Instr, Routine},
    ir::Program,
};

/// `routines` have callers first. Returns those that now also stand for other source lines.
pub(in crate::back) fn merge_functions(
    routines: &mut Vec<(Routine, Code)>,
    program: &Program,
) -> HashSet<Routine> {
    // Tools tell a contract's methods apart by their offsets.
    let entries: HashSet<_> = program.entries.iter().map(|&id| Routine::Function(id)).collect();
    let mut firsts = HashMap::new();
    let mut twins = HashMap::new();
    let mut shared = HashSet::new();
    for index in (0..routines.len()).rev() {
        redirect(&mut routines[index].1, &twins);
        let (routine, code) = &routines[index];
        if entries.contains(routine) {
            continue;
        }
        let text: Vec<_> = (code.chunks.iter())
            .map(|chunk| (Vec::from_iter(chunk.instrs.iter().map(|it| it.0.clone())), chunk.leave))
            .collect();
        let (first, first_code) = &routines[*firsts.entry(text).or_insert(index)];
        if first != routine {
            twins.insert(*routine, *first);
            let mut origins = code.origins().zip(first_code.origins());
            if !origins.all(|(a, b)| program.sites[a.0].line() == program.sites[b.0].line()) {
                shared.insert(*first);
            }
        }
    }
    routines.retain(|it| !twins.contains_key(&it.0));
    // Recursion can lead to a function that the loop above came to later.
    routines.iter_mut().for_each(|it| redirect(&mut it.1, &twins));
    shared
}

fn redirect(code: &mut Code, twins: &HashMap<Routine, Routine>) {
    for (instr, _) in code.chunks.iter_mut().flat_map(|chunk| &mut chunk.instrs) {
        if let Instr::Call(callee) | Instr::TailCall(callee) = instr {
            *callee = *twins.get(callee).unwrap_or(callee);
        }
    }
}
