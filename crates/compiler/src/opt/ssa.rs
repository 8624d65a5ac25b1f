//! SSA construction: promotes variables to values and block parameters.

use std::collections::HashSet;

use crate::ir::{Aliases, BlockId, Const, Dominators, Function, Inst, Op, Value, Var};

pub(crate) fn promote(function: &mut Function) {
    if function.variables.is_empty() {
        return;
    }
    function.tidy();
    let dominators = Dominators::new(function);
    let joins = place_parameters(function, &dominators);
    let unset = function.intern(Const::Null);
    // For each variable, a stack of its values with the blocks that set them. The walk is in
    // preorder, so values from blocks that do not dominate the current one are on top.
    let mut versions: Vec<Vec<(BlockId, Value)>> = (function.variables.iter())
        .map(|it| vec![(BlockId(0), it.parameter.map_or(unset, |index| function.params()[index]))])
        .collect();
    let current = |versions: &mut Vec<(BlockId, Value)>, block: BlockId| {
        while versions.pop_if(|(home, _)| !dominators.dominates(*home, block)).is_some() {}
        versions.last().map_or(unset, |version| version.1)
    };
    let mut aliases = Aliases::default();
    for &id in &dominators.preorder {
        let block = &mut function.blocks[id.0];
        for &(variable, param) in &joins[id.0] {
            versions[variable].push((id, param));
            block.params.push(param);
        }
        block.insts.retain(|inst| {
            match (&inst.op, inst.result) {
                (Op::Load(variable), Some(result)) => {
                    aliases.add(result, current(&mut versions[variable.0], id));
                }
                (Op::Store(variable), _) => versions[variable.0].push((id, inst.args[0])),
                _ => return true,
            }
            false
        });
        for target in block.exit.targets_mut() {
            let variables = joins[target.block.0].iter();
            target
                .args
                .extend(variables.map(|&(variable, _)| current(&mut versions[variable], id)));
        }
    }
    function.variables.clear();
    function.substitute(&aliases);
}

/// Replaces each use of a value by a load from the variable that `variable_for` gives for it in
/// that block, if it gives one. A block's loads come before its other instructions.
pub(super) fn load_uses(
    function: &mut Function,
    variable_for: impl Fn(Value, BlockId) -> Option<Var>,
) {
    let mut blocks = std::mem::take(&mut function.blocks);
    for (id, block) in blocks.iter_mut().enumerate() {
        let mut loads = Vec::new();
        let mut load = |value: Value| {
            let Some(variable) = variable_for(value, BlockId(id)) else { return value };
            let result = function.new_value();
            loads.push(Inst::new(Op::Load(variable), Vec::new(), Some(result), Default::default()));
            result
        };
        block.insts.iter_mut().flat_map(|inst| &mut inst.args).for_each(|arg| *arg = load(*arg));
        block.exit.map_uses(load);
        block.insts.splice(..0, loads);
    }
    function.blocks = blocks;
}

/// For each block, the variables that become its parameters because different values of them meet
/// there.
fn place_parameters(function: &mut Function, dominators: &Dominators) -> Vec<Vec<(usize, Value)>> {
    let count = function.variables.len();
    let mut stores = vec![Vec::new(); count];
    let mut crosses_blocks = vec![false; count];
    for (id, block) in function.blocks.iter().enumerate() {
        for inst in &block.insts {
            match inst.op {
                Op::Load(variable) => {
                    crosses_blocks[variable.0] |= stores[variable.0].last() != Some(&id)
                }
                Op::Store(variable) => stores[variable.0].push(id),
                _ => {}
            }
        }
    }
    let frontiers = dominators.frontiers();
    let mut joins = vec![Vec::new(); function.blocks.len()];
    for (variable, mut pending) in stores.into_iter().enumerate().filter(|it| crosses_blocks[it.0])
    {
        let mut placed = HashSet::new();
        while let Some(id) = pending.pop() {
            for &join in frontiers[id].iter().filter(|&&join| placed.insert(join)) {
                joins[join.0].push((variable, function.new_value()));
                pending.push(join.0);
            }
        }
    }
    joins
}
