//! The fast path's dispatch loop.

use super::{ControlOp, FastOp, Semantics, perform::Run, program::Program};
use crate::{Heap, Item, meter::Meter};

/// The instructions in a superinstruction may push two items temporarily, and those must fit the
/// item limit too.
const TRANSIENT_ITEMS: usize = 2;

/// The parts of the running context that the fast path borrows.
pub(crate) struct Frame<'a> {
    /// The context's stack, followed by spare cells.
    pub cells: &'a mut [Item],
    pub height: usize,
    /// By [`Space`](super::Space).
    pub slots: [&'a mut [Item]; 3],
    pub position: usize,
    /// Set when an op has run that may drop a compound, which makes Legacy's item count an
    /// estimate.
    pub may_have_dropped: bool,
    /// N3's count of the items in compounds.
    pub held: &'a mut isize,
}

/// Why the fast path stopped: what the next instruction needs.
pub(crate) enum Exit {
    Decode,
    Step,
    Control(ControlOp),
}

/// Runs ops until one cannot run on the fast path. The stack may grow by at most `room` items.
#[inline(always)]
pub(crate) fn execute<S: Semantics>(
    rules: &S,
    program: &Program,
    frame: &mut Frame<'_>,
    room: usize,
    heap: &mut Heap,
    meter: &mut Meter,
) -> Exit {
    let Some(room) = room.checked_sub(TRANSIENT_ITEMS) else { return Exit::Step };
    let end = frame.cells.len().min(frame.height + room);
    let cells = &mut frame.cells[..end];
    let slots = &mut frame.slots;
    let mut run = Run {
        rules,
        heap,
        cells,
        height: frame.height,
        slots,
        may_have_dropped: false,
        held: frame.held,
    };
    let mut left = meter.ceiling.saturating_sub(meter.consumed);
    let mut steps = meter.steps;
    let left_at_start = left;
    let mut position = frame.position;
    let exit = loop {
        let Some(entry) = program.entry(position) else { break Exit::Decode };
        let mut ops = program.ops[entry..].iter();
        let first = &program.ops[entry];
        let Some(rest) = left.checked_sub(first.fee_from_here) else { break Exit::Step };
        left = rest;
        steps += u64::from(first.steps_from_here);
        let (first_skipped, target) = loop {
            // Advancing only after the op has run keeps one pointer live instead of two.
            let op = ops.as_slice().first().expect("a segment ends in a jump or a step");
            match run.perform(&op.kind) {
                Some(None) => _ = ops.next(),
                Some(Some(target)) => {
                    break (ops.nth(1).filter(|_| op.steps_from_here > 0), Some(target));
                }
                None => break (Some(op), None),
            }
        };
        if let Some(first_skipped) = first_skipped {
            left += first_skipped.fee_from_here;
            steps -= u64::from(first_skipped.steps_from_here);
            position = first_skipped.position as usize;
        }
        let Some(target) = target else {
            break match first_skipped.map(|op| op.kind) {
                Some(FastOp::Control(control)) => Exit::Control(control),
                _ => Exit::Step,
            };
        };
        position = target as usize;
    };
    meter.consumed += left_at_start - left;
    meter.steps = steps;
    frame.height = run.height;
    frame.position = position;
    frame.may_have_dropped |= run.may_have_dropped;
    exit
}
