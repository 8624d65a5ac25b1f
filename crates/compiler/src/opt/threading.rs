//! Jump threading: if the values on an edge decide the branch that it leads to, the edge goes
//! straight to that branch's target. Inlined tests and `finally` blocks leave many such edges.

use std::collections::HashMap;

use pila_neo_format::Dialect;

use super::{flow::bound, ssa};
use crate::ir::{Block, BlockId, Const, Exit, Function, Inst, Op, Prim, Target, Value, fold};

/// Whether it changed anything.
pub(super) fn run(function: &mut Function, dialect: Dialect) -> bool {
    let (predecessors, definitions) = (function.predecessors(), function.definitions());
    let is_object = |function: &Function, value: Value| {
        let place = definitions.get(value.0).copied().flatten();
        place.is_some_and(|(block, index)| {
            matches!(function.blocks[block.0].insts[index].op, Op::Pack(_))
        })
    };
    // For each bypassed block: the new block that replaces it on one edge, and its values on that
    // edge.
    let mut bypasses: Vec<(BlockId, BlockId, HashMap<Value, Value>)> = Vec::new();
    for (id, edges) in predecessors.iter().enumerate() {
        if edges.len() < 2
            || function.blocks[id].insts.len() > 2
            || edges.iter().any(|it| it.0.0 >= id)
        {
            continue;
        }
        let block = function.blocks[id].clone();
        for &(from, index) in edges {
            let edge = function.blocks[from.0].exit.targets()[index].clone();
            let Some((mut target, values)) = decide(function, &block, &edge, dialect, &is_object)
            else {
                continue;
            };
            target.args.iter_mut().for_each(|arg| *arg = values.get(arg).copied().unwrap_or(*arg));
            let bypass = function.new_block();
            function.blocks[bypass.0].exit = Exit::Jump(target);
            function.blocks[from.0].exit.targets_mut()[index] = bypass.into();
            bypasses.push((BlockId(id), bypass, values));
        }
    }
    if !bypasses.is_empty() {
        repair(function, &bypasses);
    }
    !bypasses.is_empty()
}

/// The branch that `block` takes when entered through `edge`, and the values that it then defines,
/// if all of those are known.
fn decide(
    function: &mut Function,
    block: &Block,
    edge: &Target,
    dialect: Dialect,
    is_object: &dyn Fn(&Function, Value) -> bool,
) -> Option<(Target, HashMap<Value, Value>)> {
    let Exit::Branch(condition, targets) = &block.exit else { return None };
    let mut values: HashMap<_, _> =
        block.params.iter().map(|&it| (it, bound(block, edge, it))).collect();
    for inst in &block.insts {
        let args: Vec<_> = inst.args.iter().map(|arg| *values.get(arg).unwrap_or(arg)).collect();
        let result = if inst.op == Op::Prim(Prim::IsNull) && is_object(function, args[0]) {
            Const::Bool(false)
        } else {
            fold(
                &inst.op,
                &args.iter().map(|&it| function.constant(it)).collect::<Option<Vec<_>>>()?,
                dialect,
            )?
        };
        values.insert(inst.result?, function.intern(result));
    }
    let truth = function.constant(*values.get(condition)?)?.as_truth()?;
    Some((targets[usize::from(!truth)].clone(), values))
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
    for id in 0..function.blocks.len() {
        let mut block = function.blocks[id].clone();
        // Loads come first, as a bypass both reads and sets variables.
        let mut loads = Vec::new();
        let mut load = |value: Value| match variables.get(&value) {
            Some(&(variable, home)) if home.0 != id => {
                let result = function.new_value();
                loads.push(Inst::new(
                    Op::Load(variable),
                    Vec::new(),
                    Some(result),
                    Default::default(),
                ));
                result
            }
            _ => value,
        };
        block.insts.iter_mut().flat_map(|inst| &mut inst.args).for_each(|arg| *arg = load(*arg));
        block.exit.map_uses(load);
        block.insts.splice(..0, loads);
        function.blocks[id] = block;
    }
    ssa::promote(function);
}
