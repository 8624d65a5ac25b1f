//! Turns assertions, and comparisons with a hash of zeros, into branches.
//!
//! Contracts test their arguments with both, as in `Assert(a != Zero && a.IsValid, "…")`. Jump
//! threading can merge the tests once they are branches, and range analysis learns from them. An
//! assertion's message is then pushed only on the path that fails, where the back end can share it.

use pila_neo_format::ItemType;

use crate::ir::{BlockId, Const, Exit, Function, Inst, Op, Prim, Target, Value};

/// Shorter zeros take fewer bytes to push than to test for. N3 reads up to 32 bytes as true or false.
const ZERO_LENGTHS: std::ops::RangeInclusive<usize> = 16..=32;

/// Gives each assertion a block of its own in which it fails. The back end joins the two again
/// where that is shorter. Returns whether there were any.
pub(super) fn assertions(function: &mut Function) -> bool {
    let count = function.blocks.len();
    for id in 0..function.blocks.len() {
        // From the end, so that splitting the block leaves the earlier indices as they are.
        for index in (0..function.blocks[id].insts.len()).rev() {
            if !can_branch(function, &function.blocks[id].insts[index]) {
                continue;
            }
            let passes = function.split_block(BlockId(id), index + 1);
            let (fails, no) = (function.new_block(), function.intern(false));
            let block = &mut function.blocks[id];
            let Some(mut assertion) = block.insts.pop() else { continue };
            let condition = std::mem::replace(&mut assertion.args[0], no);
            block.exit = Exit::Branch(condition, [passes.into(), fails.into()]);
            block.exit_origin = assertion.origin;
            function.blocks[fails.0].exit_origin = assertion.origin;
            function.blocks[fails.0].insts.push(assertion);
        }
    }
    let has_changed = function.blocks.len() > count;
    function.tidy();
    has_changed
}

fn can_branch(function: &Function, inst: &Inst) -> bool {
    // `ASSERTMSG` faults on a message that is not text, even if its condition is true.
    let is_text = |message: Value| matches!(function.constant(message), Some(Const::Bytes(it)) if str::from_utf8(it).is_ok());
    let has_plain_message = match inst.op {
        Op::Prim(Prim::Assert) => true,
        Op::Prim(Prim::AssertMessage) => is_text(inst.args[1]),
        _ => false,
    };
    has_plain_message && function.constant(inst.args[0]).is_none()
}

/// A branch on whether an item equals some zero bytes tests its type, its size and its truth instead.
/// Returns whether there were any.
pub(super) fn zero_tests(function: &mut Function) -> bool {
    let count = function.blocks.len();
    let counts = function.use_counts();
    for id in 0..function.blocks.len() {
        let block = &function.blocks[id];
        let (Some(test), Exit::Branch(condition, targets)) = (block.insts.last(), &block.exit)
        else {
            continue;
        };
        let is_condition = test.op == Op::Prim(Prim::Equal)
            && test.result == Some(*condition)
            && counts[condition.0] == 1;
        let Some(Const::Bytes(zeros)) =
            is_condition.then(|| function.constant(test.args[1])).flatten()
        else {
            continue;
        };
        if !ZERO_LENGTHS.contains(&zeros.len()) || zeros.iter().any(|&byte| byte != 0) {
            continue;
        }
        let (item, origin, length) = (test.args[0], test.origin, zeros.len());
        let [equal, other] = targets.clone();
        let length = function.intern(length);
        let [is_bytes, size, is_as_long] = [(); 3].map(|_| function.new_value());
        let [of_size, of_truth] = [(); 2].map(|_| function.new_block());
        let inst =
            |op: Op, args: &[Value], result| Inst::new(op, args.into(), Some(result), origin);
        function.blocks[id].insts.pop();
        let mut end = |id: BlockId, insts: Vec<Inst>, condition: Value, targets: [Target; 2]| {
            let block = &mut function.blocks[id.0];
            block.insts.extend(insts);
            block.exit = Exit::Branch(condition, targets);
            block.exit_origin = origin;
        };
        let insts = vec![inst(Op::IsType(ItemType::ByteString), &[item], is_bytes)];
        end(BlockId(id), insts, is_bytes, [of_size.into(), other.clone()]);
        let insts = vec![
            inst(Prim::Size.into(), &[item], size),
            inst(Prim::NumEq.into(), &[size, length], is_as_long),
        ];
        end(of_size, insts, is_as_long, [of_truth.into(), other.clone()]);
        end(of_truth, Vec::new(), item, [other, equal]);
    }
    let has_changed = function.blocks.len() > count;
    function.tidy();
    has_changed
}
