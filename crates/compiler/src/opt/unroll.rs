//! Unrolls a small loop over a short array that the function has just built, as a `params` array
//! is. Every index is then a constant, so `objects` need not build the array at all.

use std::collections::{BTreeSet, HashMap};

use super::{inline, ssa};
use crate::ir::{Aliases, Block, BlockId, Exit, Function, Inst, Op, Prim, Target, Value};

const MAX_BLOCKS: usize = 16;
const MAX_ITEMS: usize = 4;

/// How many bytes the copies of the body, beyond the first, may take by estimate. The loop's own
/// test, counter and array are in that estimate, and they all fold away.
const MAX_GROWTH: usize = 110;

struct Loop {
    /// The only edge into the loop: a block, and an index into its targets.
    entry: (BlockId, usize),
    /// The header is first.
    blocks: BTreeSet<BlockId>,
    iterations: usize,
}

/// Whether it changed anything.
pub(super) fn run(function: &mut Function) -> bool {
    let lengths = unchanging_arrays(function);
    if lengths.is_empty() {
        return false;
    }
    let predecessors = function.predecessors();
    let mut taken = BTreeSet::new();
    let loops: Vec<_> = (0..function.blocks.len())
        .filter_map(|header| counted_loop(function, &predecessors, BlockId(header), &lengths))
        .filter(|it| it.blocks.iter().chain([&it.entry.0]).all(|&block| taken.insert(block)))
        .collect();
    if loops.is_empty() {
        return false;
    }
    demote_definitions(function, &loops);
    loops.iter().for_each(|it| peel(function, it));
    ssa::promote(function);
    function.tidy();
    fold_sizes(function, &lengths);
    true
}

/// The length of each short array that is only read.
fn unchanging_arrays(function: &Function) -> HashMap<Value, usize> {
    let mut lengths = HashMap::new();
    for block in &function.blocks {
        for inst in &block.insts {
            let is_read = matches!(inst.op, Op::Prim(Prim::PickItem | Prim::Size));
            inst.args.iter().skip(usize::from(is_read)).for_each(|arg| _ = lengths.remove(arg));
            if matches!(inst.op, Op::Pack(_)) && inst.args.len() <= MAX_ITEMS {
                lengths.extend(inst.result.map(|array| (array, inst.args.len())));
            }
        }
        block.exit.uses().for_each(|value| _ = lengths.remove(&value));
    }
    lengths
}

/// The loop at `header`, if it counts from zero in steps of one, and indexes one of the arrays.
fn counted_loop(
    function: &Function,
    predecessors: &[Vec<(BlockId, usize)>],
    header: BlockId,
    lengths: &HashMap<Value, usize>,
) -> Option<Loop> {
    let &[entry, latch] = &predecessors[header.0][..] else { return None };
    if entry.0 >= header || latch.0 < header {
        return None;
    }
    let mut blocks = BTreeSet::from([header]);
    let mut pending = vec![latch.0];
    while let Some(id) = pending.pop() {
        let is_guarded = matches!(function.blocks[id.0].exit, Exit::Guard(..));
        if id < header || blocks.len() > MAX_BLOCKS || is_guarded {
            return None;
        }
        if blocks.insert(id) {
            pending.extend(predecessors[id.0].iter().map(|edge| edge.0));
        }
    }
    let body = || blocks.iter().map(|id| &function.blocks[id.0]);
    let insts = || body().flat_map(|block| &block.insts);
    let made_by = |value: Value| insts().find(|inst| inst.result == Some(value));
    let args = |edge: (BlockId, usize)| &function.blocks[edge.0.0].exit.targets()[edge.1].args;
    let length = |(position, &counter): (usize, &Value)| {
        let mut step = made_by(args(latch)[position])?;
        if let Op::Wrap(_) = step.op {
            step = made_by(step.args[0])?;
        }
        let counts = function.small_constant(args(entry)[position]) == Some(0)
            && step.op == Op::Prim(Prim::Add)
            && step.args[0] == counter
            && function.small_constant(step.args[1]) == Some(1);
        let indexes = |inst: &&Inst| inst.op == Op::Prim(Prim::PickItem) && inst.args[1] == counter;
        insts().filter(indexes).find_map(|inst| lengths.get(&inst.args[0])).filter(|_| counts)
    };
    let iterations = *function.blocks[header.0].params.iter().enumerate().find_map(length)?;
    let size: usize = body().map(|block| inline::size_of_block(function, block)).sum();
    (iterations > 0 && (iterations - 1) * size <= MAX_GROWTH).then_some(Loop {
        entry,
        blocks,
        iterations,
    })
}

/// Code after a loop will be reached from each copy, so it must get the loop's values through
/// variables.
fn demote_definitions(function: &mut Function, loops: &[Loop]) {
    let mut variables = HashMap::new();
    for it in loops {
        for id in &it.blocks {
            for value in function.blocks[id.0].definitions().collect::<Vec<_>>() {
                let variable = function.new_variable();
                let store = Inst::new(Op::Store(variable), vec![value], None, Default::default());
                function.blocks[id.0].insts.push(store);
                variables.insert(value, (variable, it));
            }
        }
    }
    ssa::load_uses(function, |value, block| {
        variables.get(&value).filter(|it| !it.1.blocks.contains(&block)).map(|it| it.0)
    });
}

/// Puts a copy of the loop's body before it for each iteration. Range analysis then finds that the
/// loop itself ends at its first test.
fn peel(function: &mut Function, it: &Loop) {
    let originals: Vec<Block> = it.blocks.iter().map(|id| function.blocks[id.0].clone()).collect();
    let header = function.blocks[it.entry.0.0].exit.targets()[it.entry.1].block;
    let mut next = header;
    for _ in 0..it.iterations {
        let ids: HashMap<_, _> = it.blocks.iter().map(|&id| (id, function.new_block())).collect();
        let defined = originals.iter().flat_map(Block::definitions);
        let values: HashMap<_, _> = defined.map(|value| (value, function.new_value())).collect();
        let copy = |value: Value| values.get(&value).copied().unwrap_or(value);
        for (id, mut block) in it.blocks.iter().zip(originals.iter().cloned()) {
            let of_insts =
                block.insts.iter_mut().flat_map(|it| it.args.iter_mut().chain(&mut it.result));
            of_insts.chain(&mut block.params).for_each(|value| *value = copy(*value));
            block.exit.map_uses(copy);
            for Target { block, .. } in block.exit.targets_mut() {
                *block = if *block == header { next } else { *ids.get(block).unwrap_or(block) };
            }
            function.blocks[ids[id].0] = block;
        }
        next = ids[&header];
    }
    function.blocks[it.entry.0.0].exit.targets_mut()[it.entry.1].block = next;
}

fn fold_sizes(function: &mut Function, lengths: &HashMap<Value, usize>) {
    let sizes = function.insts().filter(|inst| inst.op == Op::Prim(Prim::Size));
    let known: Vec<_> =
        sizes.filter_map(|inst| Some((inst.result?, *lengths.get(&inst.args[0])?))).collect();
    let mut aliases = Aliases::default();
    known.into_iter().for_each(|(size, length)| aliases.add(size, function.intern(length)));
    function.substitute(&aliases);
}
