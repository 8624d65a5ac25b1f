//! Dead code elimination, for instructions and block parameters.

use pila_neo_format::Dialect;

use super::facts::Facts;
use crate::ir::{BlockId, Function, Value};

/// Whether it removed anything.
pub(super) fn run(function: &mut Function, dialect: Dialect) -> bool {
    let facts = Facts::new(function, dialect);
    let mut inputs: Vec<Vec<Value>> = vec![Vec::new(); function.value_count()];
    let mut pending = function.params().to_vec();
    let mut must_stay = Vec::new();
    for (id, block) in function.blocks.iter().enumerate() {
        for inst in &block.insts {
            let stays = !facts.is_droppable(function, inst, BlockId(id));
            must_stay.push(stays);
            match inst.result {
                _ if stays => pending.extend(&inst.args),
                Some(result) => inputs[result.0].clone_from(&inst.args),
                None => {}
            }
        }
        pending.extend(block.exit.operand());
        for target in block.exit.targets() {
            let params = &function.blocks[target.block.0].params;
            params.iter().zip(&target.args).for_each(|(param, &arg)| inputs[param.0].push(arg));
        }
    }
    let mut is_live = vec![false; function.value_count()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_live[value.0], true) {
            pending.extend(&inputs[value.0]);
        }
    }
    let (before, mut must_stay) = (must_stay.len(), must_stay.into_iter());
    for block in &mut function.blocks {
        block.insts.retain(|inst| {
            must_stay.next() == Some(true) || inst.result.is_some_and(|it| is_live[it.0])
        });
    }
    retain_params(function, |param| is_live[param.0]) | (function.insts().count() != before)
}

/// Removes the block parameters that `keeps` rejects, and their arguments. Returns whether there
/// were any.
pub(super) fn retain_params(function: &mut Function, keeps: impl Fn(Value) -> bool) -> bool {
    let masks: Vec<Vec<bool>> = function
        .blocks
        .iter()
        .map(|block| block.params.iter().map(|&it| keeps(it)).collect())
        .collect();
    for block in &mut function.blocks {
        block.params.retain(|&param| keeps(param));
        for target in block.exit.targets_mut() {
            let mut mask = masks[target.block.0].iter();
            target.args.retain(|_| mask.next() == Some(&true));
        }
    }
    masks.iter().flatten().any(|keeps| !keeps)
}
