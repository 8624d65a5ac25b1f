//! The tuned path's loop.

use super::{Action, Semantics, Transfer, perform::Run, program::Program};
use crate::{Heap, Item, meter::Meter};

/// A fused action may push two items on its way, which must fit too.
const TRANSIENT_ITEMS: usize = 2;

/// What the running context lends to the tuned path.
pub(crate) struct Frame<'a> {
    /// Its stack, and cells above that.
    pub cells: &'a mut [Item],
    pub height: usize,
    /// By [`Space`](super::Space).
    pub slots: [&'a mut [Item]; 3],
    pub position: usize,
    /// An action has run that may drop a compound. Legacy's count of items wants to know.
    pub may_have_dropped: bool,
    /// N3's count of the items in compounds.
    pub held: &'a mut isize,
}

/// What the next instruction needs.
pub(crate) enum Exit {
    Decode,
    Step,
    Transfer(Transfer),
}

/// Runs the frame for as long as all is ordinary, adding at most `room` items to its stack.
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
    let (cells, slots) = (&mut frame.cells[..end], &mut frame.slots);
    let mut run = Run {
        rules,
        heap,
        cells,
        height: frame.height,
        slots,
        may_have_dropped: false,
        held: frame.held,
    };
    let (mut left, mut steps) = (meter.ceiling.saturating_sub(meter.consumed), meter.steps);
    let left_at_start = left;
    let mut position = frame.position;
    let exit = loop {
        let Some(entry) = program.entry(position) else { break Exit::Decode };
        let mut ops = program.ops[entry..].iter();
        let first = &program.ops[entry];
        let Some(rest) = left.checked_sub(first.fee_from_here) else { break Exit::Step };
        (left, steps) = (rest, steps + u64::from(first.steps_from_here));
        let (unrun, target) = loop {
            // Moving on only afterwards leaves one pointer live instead of two.
            let op = ops.as_slice().first().expect("a segment ends in a jump or a step");
            match run.perform(&op.action) {
                Some(None) => _ = ops.next(),
                Some(Some(target)) => {
                    break (ops.nth(1).filter(|_| op.steps_from_here > 0), Some(target));
                }
                None => break (Some(op), None),
            }
        };
        if let Some(unrun) = unrun {
            (left, steps) = (left + unrun.fee_from_here, steps - u64::from(unrun.steps_from_here));
            position = unrun.position as usize;
        }
        let Some(target) = target else {
            break match unrun.map(|op| op.action) {
                Some(Action::Transfer(transfer)) => Exit::Transfer(transfer),
                _ => Exit::Step,
            };
        };
        position = target as usize;
    };
    (meter.consumed, meter.steps) = (meter.consumed + (left_at_start - left), steps);
    (frame.height, frame.position) = (run.height, position);
    frame.may_have_dropped |= run.may_have_dropped;
    exit
}
