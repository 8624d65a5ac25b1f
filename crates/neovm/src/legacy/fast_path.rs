//! Legacy's side of the fast path: its alt stack, its calls and its item count.
//!
//! The stepper recounts all items after each `SETITEM` and `APPEND`, which is how compiled code
//! stores every local. The fast path puts that off until it exits. Until then it keeps an upper bound
//! of the count, which is enough to show that the limit is not reached.
//!
//! This works because each op changes the stepper's total by just the number of items that it adds
//! or removes, with two exceptions: a dropped compound's contents stay in the total, and so does an
//! element that `REMOVE` takes out. So the total is always a count of the present items, together
//! with those dropped or removed since the last recount.

use super::{
    MAX_COMPOUND_SIZE, Vm, compounds,
    count::Tally,
    lowering::Legacy,
    operators::Operands,
    values,
    vm::{Context, FEE_PER_UNIT},
};
use crate::{
    DEPTH_LIMIT, Handle, Heap, ITEM_LIMIT, Item,
    fast::{self, Cells, FastOp, Flow, Frame, Run, Slot, cells_of},
    map::Found,
};

impl Vm {
    /// Runs until an instruction needs the stepper.
    #[inline(never)]
    pub(super) fn run_fast_path(&mut self) {
        // If some items on the stacks were never counted, popping them could take the total below
        // zero, which the stepper treats specially.
        let held = self.count.total as isize - (self.stack.height + self.alt_stack.height) as isize;
        let Some(&context) = self.contexts.last().filter(|_| held >= 0) else { return };
        let program = self.programs.get_mut(context.program);
        let mut position = context.position as u32;
        self.decoding.steps = self.meter.steps;
        if program.needs_stepper(position, self.decoding) {
            return;
        }
        let mut height = self.stack.len();
        let mut frame = LegacyFrame {
            heap: &mut self.heap,
            stack: cells_of(&mut self.stack.cells),
            floor: context.floor,
            alt_stack: cells_of(&mut self.alt_stack.cells),
            alt_floor: context.alt_floor,
            alt_height: self.alt_stack.height,
            locals: None,
            contexts: &mut self.contexts,
            held,
            is_estimate: self.count.is_estimate,
            is_upper_bound: self.count.is_upper_bound,
            owes_recount: false,
            removed: 0,
            dropped: &mut self.count.dropped,
        };
        frame.select_locals();
        let budget = self.meter.budget(FEE_PER_UNIT);
        let mut left = budget;
        fast::execute(
            program,
            &mut self.decoding,
            &mut frame,
            &mut position,
            &mut height,
            &mut left,
        );

        let LegacyFrame {
            floor,
            alt_floor,
            alt_height,
            held,
            is_estimate,
            owes_recount,
            removed,
            ..
        } = frame;
        (self.stack.floor, self.stack.height) = (floor, floor + height);
        (self.alt_stack.floor, self.alt_stack.height) = (alt_floor, alt_height);
        self.meter.spend(budget, left, FEE_PER_UNIT);
        self.current().position = position as usize;
        self.count.is_estimate = is_estimate;
        self.count.total = match owes_recount {
            true => (self.count_items() + removed) as i32,
            false => (held + (floor + height + alt_height) as isize) as i32,
        };
    }
}

struct LegacyFrame<'a> {
    heap: &'a mut Heap,
    /// The stacks of all contexts, followed by spare cells.
    stack: &'a Cells,
    floor: usize,
    alt_stack: &'a Cells,
    alt_floor: usize,
    alt_height: usize,
    /// The list on top of the running context's alt stack.
    locals: Option<Handle>,
    /// The last one's position is not kept up to date.
    contexts: &'a mut Vec<Context>,
    /// The item count, less the items on the stacks.
    held: isize,
    is_estimate: bool,
    /// Whether the item count is known to be no less than a recount would give.
    is_upper_bound: bool,
    owes_recount: bool,
    /// The number of elements that were removed since the recount that is owed.
    removed: usize,
    /// The compounds that were dropped since then.
    dropped: &'a mut Vec<Item>,
}

impl<'a> Frame<'a> for LegacyFrame<'a> {
    type Lowering = Legacy;

    const INDEXES_BYTES: bool = false;
    const MAX_LEN: usize = MAX_COMPOUND_SIZE;
    const PLACES_OF_ENTRY: usize = 1;
    const FILLS_HOLES: bool = true;

    #[inline(always)]
    fn perform(run: &mut Run<'a, '_, Self>, op: FastOp) -> Option<Flow> {
        let (frame, stack) = (&mut *run.frame, &mut run.stack);
        match op {
            FastOp::Call(target, end) => {
                frame.call(end, 0, None)?;
                return Some(Flow::Jump(target));
            }
            FastOp::CallIsolated(results, arguments, target, end) => {
                let kept = stack.height.checked_sub(arguments.into())?;
                frame.call(end, kept, Some(results.into()))?;
                stack.height -= kept;
                run.refit();
                return Some(Flow::Jump(target));
            }
            FastOp::Return => {
                let floor = frame.floor;
                let position = frame.ret(stack.height)?;
                stack.height += floor - frame.floor;
                run.refit();
                return Some(Flow::GoTo(position));
            }
            FastOp::Remove => {
                frame.remove(stack.peek(1)?, stack.peek(0)?)?;
                stack.height -= 2;
            }
            FastOp::ReverseElements => {
                let holder = stack.peek(0)?;
                frame.heap.list_to_shrink(holder.list()?).reverse();
                frame.release(holder);
                frame.note_estimate();
                stack.height -= 1;
            }
            FastOp::ToAlt => {
                let item = stack.peek(0)?;
                frame.alt_stack.get(frame.alt_height)?.set(item);
                frame.alt_height += 1;
                frame.locals = item.list();
                stack.height -= 1;
                run.refit();
            }
            FastOp::FromAlt => {
                stack.push(frame.alt_top()?)?;
                frame.alt_height -= 1;
                frame.select_locals();
            }
            FastOp::PeekAlt => stack.push(frame.alt_top()?)?,
            _ => return None,
        }
        Some(Flow::Next)
    }

    #[inline(always)]
    fn heap(&self) -> &Heap {
        self.heap
    }

    #[inline(always)]
    fn heap_mut(&mut self) -> &mut Heap {
        self.heap
    }

    #[inline(always)]
    fn stack(&self) -> &'a Cells {
        &self.stack[self.floor..]
    }

    #[inline(always)]
    fn max_height(&self) -> isize {
        ITEM_LIMIT as isize - (self.floor + self.alt_height) as isize - self.held
    }

    #[inline(always)]
    fn slot(&mut self, Slot(_, index): Slot) -> Option<Item> {
        let item = *self.heap.list(self.locals?).get(usize::from(index))?;
        self.note_estimate();
        Some(item)
    }

    #[inline(always)]
    fn store(&mut self, Slot(_, index): Slot, item: Item) -> Option<()> {
        let (locals, index) = (self.locals?, usize::from(index));
        let is_stored_as_it_is = !matches!(item, Item::Struct(_));
        (self.can_recount() && is_stored_as_it_is && index < self.heap.list(locals).len())
            .then_some(())?;
        self.heap.set_element(locals, index, item);
        self.note_recount();
        Some(())
    }

    #[inline(always)]
    fn is_counted(&self, _: Item) -> bool {
        true
    }

    #[inline(always)]
    fn is_shared(&self, _: Item) -> bool {
        true
    }

    #[inline(always)]
    fn acquire(&mut self, _: Item) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    fn release(&mut self, item: Item) -> Option<()> {
        if item.is_compound() && self.owes_recount {
            self.dropped.push(item);
        }
        Some(())
    }

    #[inline(always)]
    fn adopt(&mut self, _: Item) {}

    #[inline(always)]
    fn hold(&mut self, count: usize) {
        self.held += count as isize;
    }

    #[inline(always)]
    fn note_estimate(&mut self) {
        self.is_estimate = true;
    }

    #[inline(always)]
    fn can_recount(&self) -> bool {
        self.is_upper_bound
    }

    #[inline(always)]
    fn note_recount(&mut self) {
        self.is_estimate = false;
        self.owes_recount = true;
        self.removed = 0;
        self.dropped.clear();
    }

    #[inline(never)]
    fn truth(&self, item: Item) -> Option<bool> {
        Some(values::truth(self.heap, item))
    }

    #[inline(never)]
    fn byte_count(&self, item: Item) -> Option<usize> {
        Some(values::span(self.heap, item).ok()?.len())
    }

    #[inline(always)]
    fn find(&self, map: Handle, key: Item) -> Option<Found> {
        self.is_short(key).then(|| values::find(self.heap, map, key).ok())?
    }

    #[inline(always)]
    fn new_compound(&mut self, opcode: u8, _: u8, len: Option<Item>) -> Option<Item> {
        compounds::new_compound(self.heap, opcode, len).ok()
    }

    #[inline(always)]
    fn apply(&mut self, opcode: u8, _: u8, inputs: &[Item]) -> Option<Item> {
        inputs.iter().all(|&item| self.is_short(item)).then_some(())?;
        let result = Operands { heap: self.heap, items: inputs }.apply(opcode).ok()?;
        self.is_estimate |= matches!(Tally::of(opcode), Tally::Estimate(_));
        Some(result)
    }
}

impl LegacyFrame<'_> {
    /// Whether an instruction is quick on this operand. The others are left to the stepper, so that a
    /// slice of the run ends after a few of them.
    #[inline(always)]
    fn is_short(&self, item: Item) -> bool {
        const MAX_SIZE: usize = 1_024;
        match item {
            Item::Bytes(bytes) | Item::HugeInteger(bytes) => {
                self.heap.bytes(bytes).len() <= MAX_SIZE
            }
            _ => true,
        }
    }

    #[inline(never)]
    fn remove(&mut self, holder: Item, key: Item) -> Option<()> {
        let element = if let Item::Map(map) = holder {
            let found = self.find(map, key)?;
            found.ok().and_then(|at| self.heap.map_mut(map).remove(at))
        } else {
            let (list, at) = (holder.list()?, self.heap.small_integer(key)?.try_into().ok()?);
            (at < self.heap.list(list).len()).then_some(())?;
            Some(self.heap.list_to_shrink(list).remove(at))
        };
        if let Some(element) = element {
            self.removed += 1;
            self.release(element);
        }
        self.note_estimate();
        self.release(holder)
    }

    #[inline(always)]
    fn alt_top(&self) -> Option<Item> {
        (self.alt_height > self.alt_floor).then(|| self.alt_stack[self.alt_height - 1].get())
    }

    #[inline(always)]
    fn select_locals(&mut self) {
        self.locals = self.alt_top().and_then(Item::list);
    }

    /// The caller keeps the lowest `kept` items of its stack, and goes on from `end`.
    #[inline(always)]
    fn call(&mut self, end: u32, kept: usize, result_count: Option<usize>) -> Option<()> {
        (self.contexts.len() < DEPTH_LIMIT).then_some(())?;
        let caller = self.contexts.last_mut()?;
        caller.position = end as usize;
        let program = caller.program;
        (self.floor, self.alt_floor, self.locals) = (self.floor + kept, self.alt_height, None);
        self.contexts.push(Context {
            program,
            position: 0,
            floor: self.floor,
            alt_floor: self.alt_floor,
            result_count,
            continuation: None,
        });
        Some(())
    }

    /// Returns within one script, if that drops no items. Gives the caller's position.
    #[inline(always)]
    fn ret(&mut self, height: usize) -> Option<u32> {
        let [.., caller, callee] = &self.contexts[..] else { return None };
        let drops_nothing = callee
            .result_count
            .is_none_or(|count| count == height && self.alt_height == self.alt_floor);
        (drops_nothing && callee.continuation.is_none() && callee.program == caller.program)
            .then_some(())?;
        let position = caller.position as u32;
        (self.floor, self.alt_floor) = (caller.floor, caller.alt_floor);
        self.contexts.pop();
        self.select_locals();
        self.note_estimate();
        Some(position)
    }
}
