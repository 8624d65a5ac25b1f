//! Makes each entry point initialise only the statics that it needs. The contract has no
//! `_initialize`, which would run before every call.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use pila_neo_format::{Dialect, ItemType};

use super::{
    ssa,
    statics::{Usage, only_sets_statics, set_before_read},
};
use crate::ir::{
    Const, Exit, Function, FunctionId, Inst, Op, Origin, Prim, Program, StaticId, postorder,
};

struct Initializer {
    id: FunctionId,
    usage: Usage,
    only_sets_statics: bool,
}

fn prepend(function: &mut Function, insts: impl IntoIterator<Item = Inst>) {
    function.blocks[0].insts.splice(..0, insts);
}

fn step(op: Op, args: Vec<crate::ir::Value>) -> Inst {
    Inst::new(op, args, None, Origin::default())
}

/// For each entry point, the types whose statics it uses. Each type comes after those that its
/// initializers use.
///
/// This is computed before any pass runs, because a read that is optimised away must still run its
/// type's initializers.
pub(super) fn used_groups(program: &Program) -> Vec<Vec<usize>> {
    let groups_of = |roots: &[FunctionId]| -> Vec<usize> {
        let usage = Usage::of(program, roots.iter().copied());
        usage.all().map(|id| program.statics[id.0].group).sorted().dedup().collect()
    };
    let needs: Vec<_> = program.initializers.iter().map(|it| groups_of(it)).collect();
    // The first group is the contract's own, which counts as used by every entry.
    let own = (!needs.is_empty()).then_some(0);
    let of_entry =
        |&entry| postorder(own.into_iter().chain(groups_of(&[entry])), |it| needs[it].clone());
    program.entries.iter().map(of_entry).collect()
}

/// Starts each entry point with the initializers of the types that it uses. If `omits_unneeded` is
/// set, initializers whose statics are never read are left out.
pub(super) fn call_initializers(program: &mut Program, used: &[Vec<usize>], omits_unneeded: bool) {
    let describe = |&id: &FunctionId| Initializer {
        id,
        usage: Usage::of(program, [id]),
        only_sets_statics: omits_unneeded && only_sets_statics(program, &program.functions[id.0]),
    };
    let groups: Vec<Vec<_>> =
        program.initializers.iter().map(|it| it.iter().map(describe).collect()).collect();
    let set: HashSet<_> = (program.initializers.iter())
        .flat_map(|it| set_before_read(program, it))
        .map(|it| it.0)
        .collect();
    for (entry, used) in program.entries.clone().into_iter().zip(used) {
        let initializers: Vec<_> = used.iter().flat_map(|&group| &groups[group]).collect();
        let (calls, reads) = needed(&initializers, Usage::of(program, [entry]).reads);
        // When types use each other, the one that is initialised last is seen with its default
        // values.
        let mut read_early = HashSet::<StaticId>::new();
        let mut written = HashSet::<StaticId>::new();
        for it in &calls {
            written.extend(&it.usage.writes);
            read_early.extend(it.usage.reads.iter().filter(|id| !written.contains(id)));
        }
        let function = &mut program.functions[entry.0];
        prepend(function, calls.iter().map(|it| step(Op::Call(it.id), Vec::new())));
        let defaults = reads.iter().map(|&id| (id, &program.statics[id.0].default));
        let defaults = defaults.filter(|(id, default)| {
            **default != Const::Null && (!set.contains(id) || read_early.contains(id))
        });
        let stores: Vec<_> = defaults
            .map(|(id, it)| step(Op::StoreStatic(id), vec![function.intern(it.clone())]))
            .collect();
        prepend(function, stores);
    }
    program.initializers.clear();
}

/// The initializers needed by code that reads the statics in `reads`, and all the statics that the
/// code and those initializers read.
fn needed<'a>(
    initializers: &[&'a Initializer],
    mut reads: BTreeSet<StaticId>,
) -> (Vec<&'a Initializer>, BTreeSet<StaticId>) {
    let mut chosen = HashSet::new();
    let mut is_growing = true;
    while std::mem::take(&mut is_growing) {
        for it in initializers.iter().rev() {
            let is_needed = !it.only_sets_statics || !it.usage.writes.is_disjoint(&reads);
            if is_needed && chosen.insert(it.id) {
                reads.extend(&it.usage.reads);
                is_growing = true;
            }
        }
    }
    (initializers.iter().copied().filter(|it| chosen.contains(&it.id)).collect(), reads)
}

/// Turns the statics that only an entry point's own code uses into SSA values, and drops stores
/// that are never read.
pub(super) fn localize(program: &mut Program) {
    for entry in program.entries.clone() {
        let shared: BTreeSet<_> =
            Usage::of(program, program.functions[entry.0].callees()).all().collect();
        let function = &mut program.functions[entry.0];
        let mut variables = BTreeMap::new();
        let mut blocks = std::mem::take(&mut function.blocks);
        for inst in blocks.iter_mut().flat_map(|block| &mut block.insts) {
            let mut variable =
                |id: StaticId| *variables.entry(id).or_insert_with(|| function.new_variable());
            match inst.op {
                Op::LoadStatic(id) if !shared.contains(&id) => inst.op = Op::Load(variable(id)),
                Op::StoreStatic(id) if !shared.contains(&id) => inst.op = Op::Store(variable(id)),
                _ => {}
            }
        }
        function.blocks = blocks;
        ssa::promote(function);
    }
    let read = Usage::of(program, program.entries.clone()).reads;
    for block in program.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.insts.retain(|inst| !matches!(inst.op, Op::StoreStatic(id) if !read.contains(&id)));
    }
}

/// Numbers the remaining statics, and makes each entry point that uses any allocate their slots.
pub(super) fn reserve_statics(program: &mut Program) {
    let used: Vec<_> = Usage::of(program, program.entries.clone()).all().collect();
    program.statics = used.iter().map(|id| program.statics[id.0].clone()).collect();
    let reachable = program.reachable();
    for id in &reachable {
        for inst in program.functions[id.0].blocks.iter_mut().flat_map(|block| &mut block.insts) {
            if let Op::LoadStatic(id) | Op::StoreStatic(id) = &mut inst.op {
                *id = StaticId(used.partition_point(|it| it < id));
            }
        }
    }
    if program.dialect == Dialect::Legacy {
        return pass_statics(program, &reachable);
    }
    for entry in program.entries.clone() {
        let count = Usage::of(program, [entry]).all().last().map(|last| last.0 + 1);
        prepend(
            &mut program.functions[entry.0],
            count.map(|count| step(Op::ReserveStatics(count), Vec::new())),
        );
    }
}

/// Legacy has no static slots, so its statics are an array that is passed to every function that
/// needs it.
fn pass_statics(program: &mut Program, reachable: &[FunctionId]) {
    let takers: BTreeSet<_> = reachable
        .iter()
        .copied()
        .filter(|&id| Usage::of(program, [id]).all().next().is_some())
        .collect();
    for id in &takers {
        let function = &mut program.functions[id.0];
        let array = function.new_value();
        let mut blocks = std::mem::take(&mut function.blocks);
        for inst in blocks.iter_mut().flat_map(|block| &mut block.insts) {
            let (prim, index) = match inst.op {
                Op::LoadStatic(id) => (Prim::PickItem, id.0),
                Op::StoreStatic(id) => (Prim::SetItem, id.0),
                Op::Call(callee) if takers.contains(&callee) => {
                    inst.args.push(array);
                    continue;
                }
                _ => continue,
            };
            inst.op = prim.into();
            inst.args.splice(..0, [array, function.intern(index)]);
        }
        function.blocks = blocks;
        if program.entries.contains(id) {
            let length = vec![function.intern(program.statics.len())];
            prepend(
                function,
                [Inst::new(Op::NewArray(ItemType::Any), length, Some(array), Origin::default())],
            );
        } else {
            function.blocks[0].params.push(array);
        }
    }
}

/// Makes the method itself the entry point, if the entry function only forwards its arguments.
pub(super) fn skip_forwarders(program: &mut Program) {
    for entry in &mut program.entries {
        if let [block] = &program.functions[entry.0].blocks[..]
            && let [Inst { op: Op::Call(method), args, result, .. }] = &block.insts[..]
            && *args == block.params
            && matches!(block.exit, Exit::Return(returned) if returned == *result)
        {
            *entry = *method;
        }
    }
}
