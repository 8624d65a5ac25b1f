//! Jump threading: if what is known on an edge decides the branch that it leads to, the edge goes
//! straight to that branch's target. Inlined tests and `finally` blocks leave many such edges.

use std::collections::HashMap;

use pila_neo_format::Dialect;

use super::{
    facts::{Fact, Facts, Kinds},
    ssa,
};
use crate::ir::{BlockId, Const, Exit, Function, Inst, Op, Prim, Target, Value, fold};

/// A block with more instructions than this is seldom only a test.
const MAX_INSTS: usize = 3;

/// How many equal instructions are searched for one that dominates an edge.
const MAX_TWINS: usize = 8;

/// A block, and an index into its targets.
type Edge = (BlockId, usize);

/// An operation and its arguments.
type Expression = (Prim, Vec<Value>);

/// Runs blocks at compile time, with what is known on one edge.
struct Evaluator {
    dialect: Dialect,
    facts: Facts,
    /// The comparisons and sizes that the function computes, each with its blocks and results.
    computed: HashMap<Expression, Vec<(BlockId, Value)>>,
}

/// Whether it changed anything.
pub(super) fn run(function: &mut Function, dialect: Dialect) -> bool {
    let evaluator = Evaluator::new(function, dialect);
    // For each bypassed block: the new block that replaces it on one edge, and its values on that
    // edge.
    let mut bypasses: Vec<(BlockId, BlockId, HashMap<Value, Value>)> = Vec::new();
    for (id, edges) in evaluator.facts.dominators.predecessors.iter().enumerate() {
        if edges.len() < 2 || edges.iter().any(|it| it.0.0 >= id) {
            continue;
        }
        for &(from, index) in edges {
            let edge = function.blocks[from.0].exit.targets()[index].clone();
            let Some((target, values)) = evaluator.follow(function, (from, index), &edge) else {
                continue;
            };
            let bypass = function.new_block();
            function.blocks[bypass.0].exit = Exit::Jump(target);
            function.blocks[from.0].exit.targets_mut()[index] = bypass.into();
            bypasses.push((BlockId(id), bypass, values));
        }
    }
    if bypasses.is_empty() {
        return skip_implied_tests(function, &evaluator);
    }
    repair(function, &bypasses);
    true
}

/// Removes a test for null if a test of the type follows, and sends null to the same place, as in
/// `hash is null || !hash.IsValid`.
fn skip_implied_tests(function: &mut Function, evaluator: &Evaluator) -> bool {
    // A test that now has to deal with null must stay.
    let mut is_relied_on = vec![false; function.blocks.len()];
    for id in (0..function.blocks.len()).map(BlockId) {
        let block = &function.blocks[id.0];
        let (Some(test), Exit::Branch(condition, targets)) = (block.insts.last(), &block.exit)
        else {
            continue;
        };
        let [if_null, otherwise] = targets.clone();
        let is_candidate = test.op == Op::Prim(Prim::IsNull)
            && test.result == Some(*condition)
            && matches!(
                function.blocks[otherwise.block.0].insts[..],
                [Inst { op: Op::IsType(_), .. }]
            )
            && !is_relied_on[id.0];
        if is_candidate
            && evaluator.follow(function, (id, 0), &otherwise).is_some_and(|it| it.0 == if_null)
        {
            is_relied_on[otherwise.block.0] = true;
            function.blocks[id.0].exit = Exit::Jump(otherwise);
        }
    }
    is_relied_on.contains(&true)
}

impl Evaluator {
    fn new(function: &Function, dialect: Dialect) -> Self {
        let mut computed = HashMap::<_, Vec<_>>::new();
        for (id, block) in function.blocks.iter().enumerate() {
            for inst in block.insts.iter().filter(|inst| !inst.is_optional) {
                if let (&Op::Prim(prim), Some(result)) = (&inst.op, inst.result)
                    && (prim == Prim::Size || prim.is_comparison())
                {
                    let twins = computed.entry((prim, inst.args.clone())).or_default();
                    twins.push((BlockId(id), result));
                }
            }
        }
        Self { dialect, facts: Facts::new(function, dialect), computed }
    }

    /// Where `target`'s block branches to, given what is known on `edge`, and the values that it
    /// then defines. `None` unless all of those are known without running it.
    fn follow(
        &self,
        function: &mut Function,
        edge: Edge,
        target: &Target,
    ) -> Option<(Target, HashMap<Value, Value>)> {
        let block = &function.blocks[target.block.0];
        let (Exit::Branch(condition, targets), ..=MAX_INSTS) = (&block.exit, block.insts.len())
        else {
            return None;
        };
        let (condition, targets, insts) = (*condition, targets.clone(), block.insts.clone());
        let mut values: HashMap<_, _> =
            block.params.iter().copied().zip(target.args.iter().copied()).collect();
        for mut inst in insts {
            inst.args.iter_mut().for_each(|arg| *arg = *values.get(arg).unwrap_or(arg));
            values.insert(inst.result?, self.result_of(function, edge, &inst)?);
        }
        let condition = *values.get(&condition).unwrap_or(&condition);
        let truth = match function.constant(condition) {
            Some(constant) => constant.as_truth(),
            None => self.facts.on_edge(condition, edge).truth(),
        };
        let mut next = targets[usize::from(!truth?)].clone();
        next.args.iter_mut().for_each(|arg| *arg = *values.get(arg).unwrap_or(arg));
        Some((next, values))
    }

    /// A constant or an earlier value that `inst` is certain to give on `edge`.
    fn result_of(&self, function: &mut Function, edge: Edge, inst: &Inst) -> Option<Value> {
        let constants: Option<Vec<_>> = inst.args.iter().map(|&it| function.constant(it)).collect();
        let facts: Vec<_> = inst.args.iter().map(|&it| self.facts.on_edge(it, edge)).collect();
        let folded = constants.and_then(|args| fold(&inst.op, &args, self.dialect));
        let decided = || Fact::decide(&inst.op, &facts, self.dialect).map(Const::from);
        if let Some(constant) = folded.or_else(decided) {
            return Some(function.intern(constant));
        }
        let Op::Prim(prim) = inst.op else { return None };
        let twins = self.computed.get(&(prim, inst.args.clone()))?;
        let earlier = &twins[..twins.partition_point(|it| it.0 <= edge.0)];
        let mut nearest = earlier.iter().rev().take(MAX_TWINS);
        let twin = nearest.find(|it| self.facts.dominators.dominates(it.0, edge.0))?;
        // The size of a compound can have changed since.
        (prim != Prim::Size || !facts[0].may_be(Kinds::COMPOUND)).then_some(twin.1)
    }
}

/// A bypassed block no longer dominates the uses of its values, so they are turned back into
/// variables.
fn repair(function: &mut Function, bypasses: &[(BlockId, BlockId, HashMap<Value, Value>)]) {
    let mut variables = HashMap::new();
    for (home, bypass, values) in bypasses {
        for value in function.blocks[home.0].definitions().collect::<Vec<_>>() {
            let origin = function.blocks[home.0].exit_origin;
            let store = |variable, value| Inst::new(Op::Store(variable), vec![value], None, origin);
            let (variable, _) = *variables.entry(value).or_insert_with(|| {
                let variable = function.new_variable();
                function.blocks[home.0].insts.push(store(variable, value));
                (variable, *home)
            });
            function.blocks[bypass.0].insts.push(store(variable, values[&value]));
        }
    }
    ssa::load_uses(function, |value, block| {
        variables.get(&value).filter(|it| it.1 != block).map(|it| it.0)
    });
    ssa::promote(function);
    function.tidy();
}
