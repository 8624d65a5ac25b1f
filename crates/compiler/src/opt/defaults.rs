//! Recognises `item is null ? 0 : (BigInteger)item`, which follows nearly every read of a number
//! from storage. As one operation it takes half the bytes, and does not split its block.

use pila_neo_format::ItemType;

use crate::ir::{Exit, Function, Op, Prim, Target, Value};

/// Whether it changed anything.
pub(super) fn run(function: &mut Function) -> bool {
    let (predecessors, counts) = (function.predecessors(), function.use_counts());
    let mut has_changed = false;
    for id in 0..function.blocks.len() {
        let block = &function.blocks[id];
        let (Some(test), Exit::Branch(condition, [if_null, otherwise])) =
            (block.insts.last(), &block.exit)
        else {
            continue;
        };
        let arm = &function.blocks[otherwise.block.0];
        let [conversion] = &arm.insts[..] else { continue };
        let is_match = test.op == Op::Prim(Prim::IsNull)
            && test.result == Some(*condition)
            && matches!(conversion.op, Op::Convert(ItemType::Integer) | Op::IntegerOrZero)
            && conversion.args == test.args
            && predecessors[otherwise.block.0].len() == 1
            && arm.params.is_empty()
            && conversion.result.is_some_and(|number| {
                counts[number.0] == 1 && takes_zero_for(function, if_null, &arm.exit, number)
            });
        if is_match {
            let otherwise = otherwise.block;
            function.blocks[otherwise.0].insts[0].op = Op::IntegerOrZero;
            function.blocks[id].exit = Exit::Jump(otherwise.into());
            has_changed = true;
        }
    }
    function.tidy();
    has_changed
}

/// Whether following `edge` does what `exit` would do if `number` were zero.
fn takes_zero_for(function: &Function, edge: &Target, exit: &Exit, number: Value) -> bool {
    let agrees = |(&given, &value): (&Value, &Value)| {
        if value == number { function.small_constant(given) == Some(0) } else { given == value }
    };
    let next = &function.blocks[edge.block.0];
    match (exit, &next.exit) {
        (Exit::Jump(target), _) => {
            target.block == edge.block
                && target.args.contains(&number)
                && edge.args.iter().zip(&target.args).all(agrees)
        }
        (&Exit::Return(Some(result)), &Exit::Return(Some(given))) => {
            result == number
                && next.insts.is_empty()
                && agrees((&super::flow::bound(next, edge, given), &result))
        }
        _ => false,
    }
}
