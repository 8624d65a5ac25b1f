//! The fast path's dispatch loop.

use std::hint::cold_path;

use super::{
    FastOp, Flow, Frame, Lowering, Run, Window,
    program::{DecodingBudget, NO_OP, Program, entry},
};
use crate::{Heap, Item, meter::Cost};

/// Why the loop stopped.
enum Exit {
    /// No op is known for the position. The op with this index jumps there.
    Unlinked(u32),
    /// The op at the position did not run.
    Declined,
}

/// Runs ops from `position` until one needs the stepper or costs more than the `budget` that is
/// left. Updates the position and the `height` of the stack.
#[inline(always)]
pub(crate) fn execute<'a, F: Frame<'a>>(
    program: &mut Program,
    decoding: &mut DecodingBudget,
    frame: &mut F,
    position: &mut u32,
    height: &mut usize,
    budget: &mut Cost,
) {
    let mut from = NO_OP;
    loop {
        let Some(at) = program.op_at::<F::Lowering>(*position, decoding) else { return };
        if let Some(op) = program.ops.get_mut(from as usize) {
            op.link = at;
        }
        from = match dispatch(program, frame, at, position, height, budget) {
            Exit::Unlinked(from) => from,
            Exit::Declined
                if make_constant::<F::Lowering>(program, *position, frame.heap_mut()) =>
            {
                NO_OP
            }
            Exit::Declined => return,
        };
    }
}

/// Allocates the constant that the op at `position` pushes. Returns false if it needs none.
#[inline(always)]
fn make_constant<L: Lowering>(program: &mut Program, position: u32, heap: &mut Heap) -> bool {
    let op = program.ops.get(entry(&program.entries, position) as usize);
    let Some(FastOp::PushConstant(number) | FastOp::PushNumber(number, _)) = op.map(|op| op.kind)
    else {
        return false;
    };
    let number = number as usize;
    if program.constants.len() <= number {
        program.constants.resize(number + 1, Item::Null);
    }
    let push = L::DIALECT.decode(&program.script, program.constant_positions[number] as usize);
    let (Item::Null, Ok(push)) = (program.constants[number], push) else { return false };
    program.constants[number] = L::constant(&push, heap);
    heap.keep(program.constants[number]);
    true
}

#[inline(always)]
fn dispatch<'a, F: Frame<'a>>(
    program: &Program,
    frame: &mut F,
    mut at: u32,
    position: &mut u32,
    height: &mut usize,
    budget: &mut Cost,
) -> Exit {
    let ops = &program.ops[..];
    let stack = Window { cells: &[], height: *height };
    let mut run = Run { frame, stack, constants: &program.constants };
    if run.fit().is_none() {
        return Exit::Declined;
    }
    let mut left = *budget;
    let exit = 'segments: loop {
        let mut rest = ops[at as usize..].iter();
        let first = &ops[at as usize];
        let Some(after) = left.minus(first.cost_from_here) else {
            cold_path();
            *position = first.position;
            break Exit::Declined;
        };
        left = after;
        at = loop {
            // Advancing only after the op has run keeps one pointer live instead of two.
            let op = rest.as_slice().first().expect("a segment ends in a step");
            let (target, link, from) = match run.perform(&op.kind) {
                Some(Flow::Next) => {
                    rest.next();
                    continue;
                }
                Some(Flow::Jump(target)) => (target, op.link, Some(ops.len() - rest.len())),
                Some(Flow::GoTo(target)) => (target, entry(&program.entries, target), None),
                None => {
                    cold_path();
                    left = left.plus(op.cost_from_here);
                    *position = op.position;
                    break 'segments Exit::Declined;
                }
            };
            left = left.plus(rest.as_slice()[1].cost_from_here);
            if link as usize >= ops.len() {
                cold_path();
                *position = target;
                break 'segments Exit::Unlinked(from.map_or(NO_OP, |from| from as u32));
            }
            break link;
        };
    };
    *budget = left;
    *height = run.stack.height;
    exit
}
