//! Stack scheduling: decides which values pass on the stack straight from their definition to their
//! use, and which must be *kept* in a slot or deeper in the stack.

use std::collections::BTreeSet;

use crate::ir::{Block, BlockId, Const, Exit, Function, Inst, Op, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// Pushes a constant or a kept value.
    Fetch(Value),
    /// Runs the block's instruction with this index on the operands that were pushed.
    Run(usize),
    Keep(Value),
    Drop,
}

/// How far an instruction may move, and how deeply an expression may nest. These bound compile time
/// and recursion. A value that exceeds them is simply kept.
const MAX_DISTANCE: usize = 600;
const MAX_DEPTH: usize = 64;

pub(super) struct Schedule {
    /// The steps of each block. They end with the exit's operand on the stack.
    pub steps: Vec<Vec<Step>>,
    /// The kept values that each block needs, besides its parameters.
    pub live_in: Vec<BTreeSet<Value>>,
    pub use_counts: Vec<usize>,
}

/// If all of a new array's items are one type's default, that type. The items then need not be
/// pushed.
pub(super) fn filling(function: &Function, inst: &Inst) -> Option<pila_neo_format::ItemType> {
    use pila_neo_format::ItemType::{Any, Array, Boolean, Integer};
    let (&Op::Pack(shape), [first, ..]) = (&inst.op, &inst.args[..]) else { return None };
    let is_uniform = inst.args.iter().all(|arg| arg == first);
    let fills = |kind: &_| function.constant(*first) == Some(&Const::default_of(*kind));
    [Any, Integer, Boolean]
        .into_iter()
        .find(fills)
        .filter(|&kind| is_uniform && (shape == Array || kind == Any))
}

/// An instruction's operands, in the order pushed.
pub(super) fn operands(function: &Function, inst: &Inst) -> Vec<Value> {
    let mut operands =
        if filling(function, inst).is_some() { Vec::new() } else { inst.args.clone() };
    if inst.op.has_first_on_top() {
        operands.reverse();
    }
    operands
}

impl Schedule {
    pub fn new(function: &Function) -> Self {
        let (use_counts, definitions) = (function.use_counts(), function.definitions());
        let steps = function.blocks.iter().enumerate().map(|(id, block)| {
            let is_taken = vec![false; block.insts.len()];
            let (use_counts, definitions) = (&use_counts[..], &definitions[..]);
            Trees {
                function,
                id: BlockId(id),
                block,
                use_counts,
                definitions,
                is_taken,
                reversed: Vec::new(),
            }
            .steps()
        });
        let steps: Vec<_> = steps.collect();
        Self { live_in: liveness(function, &steps), steps, use_counts }
    }

    pub fn live_out(&self, function: &Function, block: &Block) -> BTreeSet<Value> {
        let targets = block.exit.targets().iter();
        let live =
            targets.flat_map(|target| self.live_in[target.block.0].iter().chain(&target.args));
        live.copied().filter(|&value| function.constant(value).is_none()).collect()
    }
}

struct Trees<'a> {
    function: &'a Function,
    id: BlockId,
    block: &'a Block,
    use_counts: &'a [usize],
    definitions: &'a [Option<(BlockId, usize)>],
    is_taken: Vec<bool>,
    /// The steps, last first.
    reversed: Vec<Step>,
}

impl Trees<'_> {
    fn steps(mut self) -> Vec<Step> {
        let insts = &self.block.insts;
        self.supply(self.block.exit.operand().as_slice(), insts.len(), 0);
        for (index, inst) in insts.iter().enumerate().rev() {
            if !self.is_taken[index] {
                let after = |result: Value| {
                    if self.use_counts[result.0] > 0 { Step::Keep(result) } else { Step::Drop }
                };
                self.reversed.extend(inst.result.map(after));
                self.run(index, index, 0);
            }
        }
        self.reversed.reverse();
        self.reversed
    }

    fn run(&mut self, index: usize, root: usize, depth: usize) {
        self.is_taken[index] = true;
        self.reversed.push(Step::Run(index));
        self.supply(&operands(self.function, &self.block.insts[index]), root, depth + 1);
    }

    /// Puts `operands` on the stack for the expression that ends at `root`.
    fn supply(&mut self, operands: &[Value], root: usize, depth: usize) {
        for &operand in operands.iter().rev() {
            match self.definitions[operand.0] {
                Some((home, index))
                    if home == self.id
                        && self.use_counts[operand.0] == 1
                        && depth < MAX_DEPTH
                        && self.can_move(index, root) =>
                {
                    self.run(index, root, depth);
                }
                _ => self.reversed.push(Step::Fetch(operand)),
            }
        }
    }

    fn can_move(&self, index: usize, root: usize) -> bool {
        let insts = &self.block.insts;
        let effects = insts[index].op.effects();
        let is_in_the_way = |other: usize| {
            !self.is_taken[other] && effects.conflicts_with(insts[other].op.effects())
        };
        root - index <= MAX_DISTANCE && !(index + 1..root).any(is_in_the_way)
    }
}

fn liveness(function: &Function, steps: &[Vec<Step>]) -> Vec<BTreeSet<Value>> {
    let mut homes = vec![None; function.value_count()];
    for (id, block) in function.blocks.iter().enumerate() {
        block.definitions().for_each(|value| homes[value.0] = Some(id));
    }
    let predecessors = function.predecessors();
    let mut live_in = vec![BTreeSet::new(); steps.len()];
    for (id, block) in function.blocks.iter().enumerate() {
        let fetched = steps[id]
            .iter()
            .filter_map(|step| if let Step::Fetch(value) = step { Some(value) } else { None });
        for &value in fetched.chain(block.exit.targets().iter().flat_map(|target| &target.args)) {
            let (Some(home), mut pending) = (homes[value.0], vec![id]) else { continue };
            while let Some(at) = pending.pop() {
                if at != home && live_in[at].insert(value) {
                    pending.extend(predecessors[at].iter().map(|edge| edge.0.0));
                }
            }
        }
    }
    live_in
}

/// The exception value that a block's guard defines, if anything uses it.
pub(super) fn exception_of(block: &Block, use_counts: &[usize]) -> Option<Value> {
    if let Exit::Guard(exception, _) = block.exit {
        Some(exception).filter(|it| use_counts[it.0] > 0)
    } else {
        None
    }
}
