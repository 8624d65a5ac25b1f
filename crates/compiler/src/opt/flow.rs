//! Simplifies control flow: constant branches, needless guards, empty blocks, chains of blocks and
//! tail calls.

use itertools::Itertools;

use super::dead::retain_params;
use crate::ir::{
    Aliases, Block, BlockId, Const, Exit, Function, FunctionId, Inst, Op, Prim, Target, Value,
};

/// Leaves the blocks in reverse postorder. Returns whether it changed anything.
pub(super) fn run(function: &mut Function) -> bool {
    let mut has_changed = false;
    loop {
        let mut is_changing = decide_exits(function);
        function.tidy();
        is_changing |= drop_trivial_params(function) | skip_empty_blocks(function);
        function.tidy();
        is_changing |= merge_chains(function);
        function.tidy();
        if !is_changing {
            return has_changed;
        }
        has_changed = true;
    }
}

/// Removes the code after an assertion that always fails. Returns whether there was any.
pub(super) fn stop_at_failures(function: &mut Function) -> bool {
    let mut has_changed = false;
    for id in 0..function.blocks.len() {
        let block = &function.blocks[id];
        let Some(index) = block.insts.iter().position(|it| function.always_fails(it)) else {
            continue;
        };
        if index + 1 < block.insts.len() || !matches!(block.exit, Exit::Abort(None)) {
            function.blocks[id].exit_origin = block.insts[index].origin;
            function.split_block(BlockId(id), index + 1);
            has_changed = true;
        }
    }
    function.tidy();
    has_changed
}

fn decide_exits(function: &mut Function) -> bool {
    let mut has_changed = false;
    for id in 0..function.blocks.len() {
        let block = &function.blocks[id];
        let mut test = None;
        let origin = block.exit_origin;
        let target = match &block.exit {
            Exit::Branch(condition, targets) => {
                match function.constant(*condition).and_then(Const::as_truth) {
                    Some(truth) => &targets[usize::from(!truth)],
                    None if targets[0] == targets[1] => {
                        // Reading an item as true or false can fault.
                        test = Some(*condition);
                        &targets[0]
                    }
                    None => continue,
                }
            }
            Exit::Guard(exception, [normal, handler]) => {
                let can_throw =
                    block.insts.last().is_some_and(|it| it.is_guarded && it.op.effects().throws);
                let landing = &function.blocks[handler.block.0];
                let only_rethrows = landing.insts.is_empty()
                    && matches!(landing.exit, Exit::Throw(item) if bound(landing, handler, item) == *exception);
                if can_throw && !only_rethrows {
                    continue;
                }
                normal
            }
            _ => continue,
        };
        let exit = Exit::Jump(target.clone());
        let test = test
            .map(|it| Inst::new(Prim::Not.into(), vec![it], Some(function.new_value()), origin));
        let block = &mut function.blocks[id];
        block.insts.last_mut().into_iter().for_each(|last| last.is_guarded = false);
        block.insts.extend(test);
        block.exit = exit;
        has_changed = true;
    }
    has_changed
}

/// The value that `value` has in `block` when the block is entered through `edge`.
pub(super) fn bound(block: &Block, edge: &Target, value: Value) -> Value {
    block.params.iter().position(|&param| param == value).map_or(value, |index| edge.args[index])
}

/// Replaces each parameter that gets the same value on every edge.
fn drop_trivial_params(function: &mut Function) -> bool {
    let predecessors = function.predecessors();
    let mut aliases = Aliases::default();
    for (block, edges) in function.blocks.iter().zip(&predecessors) {
        for (position, &param) in block.params.iter().enumerate() {
            let args = edges
                .iter()
                .map(|&(from, index)| function.blocks[from.0].exit.targets()[index].args[position]);
            if let Ok(only) =
                args.map(|arg| aliases.resolve(arg)).filter(|&arg| arg != param).all_equal_value()
            {
                aliases.add(param, only);
            }
        }
    }
    function.substitute(&aliases);
    retain_params(function, |param| aliases.resolve(param) == param)
}

/// Redirects edges past blocks that only jump. An edge to a block that only returns becomes a
/// return.
fn skip_empty_blocks(function: &mut Function) -> bool {
    let counts = function.use_counts();
    let is_skippable: Vec<bool> = (function.blocks.iter())
        .map(|block| {
            let is_local = |param: &Value| {
                counts[param.0] == block.exit.uses().filter(|it| it == param).count()
            };
            block.insts.is_empty() && block.params.iter().all(is_local)
        })
        .collect();
    let mut has_changed = false;
    for id in (0..function.blocks.len()).rev() {
        for index in 0..function.blocks[id].exit.targets().len() {
            let edge = &function.blocks[id].exit.targets()[index];
            let next = &function.blocks[edge.block.0];
            // Only forward edges are followed, or an empty loop would be followed forever.
            if edge.block.0 <= id || !is_skippable[edge.block.0] {
                continue;
            }
            let mut exit = next.exit.clone();
            let origin = next.exit_origin;
            exit.map_uses(|value| bound(next, edge, value));
            let from = edge.block;
            let block = &mut function.blocks[id];
            match (exit, &block.exit) {
                (Exit::Jump(target), _) if target.block != from => {
                    block.exit.targets_mut()[index] = target;
                    block.exit_origin = block.exit_origin.or(origin);
                }
                (exit @ Exit::Return(_), Exit::Jump(_)) => {
                    (block.exit, block.exit_origin) = (exit, block.exit_origin.or(origin))
                }
                _ => continue,
            }
            has_changed = true;
        }
    }
    has_changed
}

/// Merges each block into its only predecessor, if that has no other successor.
pub(super) fn merge_chains(function: &mut Function) -> bool {
    let predecessors = function.predecessors();
    let mut aliases = Aliases::default();
    let mut has_changed = false;
    for id in 0..function.blocks.len() {
        while let Exit::Jump(edge) = &function.blocks[id].exit
            && edge.block.0 != id
            && predecessors[edge.block.0].len() == 1
        {
            let Target { block: next, args } = edge.clone();
            let next = &mut function.blocks[next.0];
            next.params.iter().zip(args).for_each(|(&param, arg)| aliases.add(param, arg));
            let insts = std::mem::take(&mut next.insts);
            let origin = next.exit_origin;
            let exit = std::mem::replace(&mut next.exit, Exit::Abort(None));
            let block = &mut function.blocks[id];
            block.insts.extend(insts);
            block.exit = exit;
            block.exit_origin = origin.or(block.exit_origin);
            has_changed = true;
        }
    }
    function.substitute(&aliases);
    has_changed
}

/// Turns self-recursive tail calls into jumps. Returns whether there were any.
pub(super) fn loop_tail_calls(function: &mut Function, id: FunctionId) -> bool {
    let ends_in_call = |block: &Block| {
        matches!((block.insts.last(), &block.exit),
            (Some(last), Exit::Return(result)) if last.op == Op::Call(id) && last.result == *result)
    };
    if !function.blocks.iter().any(ends_in_call) {
        return false;
    }
    let header = function.new_block();
    function.blocks.swap(0, header.0);
    let args: Vec<_> =
        (0..function.blocks[header.0].params.len()).map(|_| function.new_value()).collect();
    function.blocks[0].params.clone_from(&args);
    function.blocks[0].exit = Exit::Jump(Target { block: header, args });
    for block in function.blocks.iter_mut().filter(|block| ends_in_call(block)) {
        let args = block.insts.pop().map(|call| call.args).unwrap_or_default();
        block.exit = Exit::Jump(Target { block: header, args });
    }
    function.tidy();
    true
}
