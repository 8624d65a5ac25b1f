//! N3's side of the fast path: its slots and reference counts, and the ops that only it has.

use std::cell::Cell;

use super::{
    Rules, Vm, compounds,
    lowering::N3,
    operators,
    references::References,
    tries::{OpenTries, Try},
    vm::Context,
};
use crate::{
    DEPTH_LIMIT, Handle, Heap, ITEM_LIMIT, Item, Pointer,
    fast::{self, Cells, FastOp, Flow, Frame, Run, Slot, cells_of},
    map::Found,
};

impl Vm {
    /// Runs until an instruction needs the stepper.
    #[inline(never)]
    pub(super) fn run_fast_path(&mut self) {
        let (Some(&context), Some(instance)) = (self.contexts.last(), self.instances.last_mut())
        else {
            return;
        };
        let program = self.programs.get_mut(context.program);
        self.decoding.steps = self.meter.steps;
        if program.needs_stepper(context.position, self.decoding) {
            return;
        }
        let (floor, mut height) = (self.stack.floor, self.stack.len());
        let mut frame = N3Frame {
            rules: &self.rules,
            heap: &mut self.heap,
            references: &mut self.references,
            stack: cells_of(&mut self.stack.cells[floor..]),
            max_count: ITEM_LIMIT as isize - floor as isize,
            slots: cells_of(&mut self.slots.cells),
            slot_count: self.slots.height,
            spaces: [&[], &[], cells_of(&mut instance.statics)],
            contexts: &mut self.contexts,
            first_depth: instance.depth + 1,
            tries: &mut self.tries,
            serial: instance.serial,
            script_len: program.script.len(),
            is_throwing: self.exception.is_some(),
        };
        frame.select_slots(context);
        let mut position = context.position;
        let budget = self.meter.budget(self.rules.fee_factor.into());
        let mut left = budget;
        fast::execute(
            program,
            &mut self.decoding,
            &mut frame,
            &mut position,
            &mut height,
            &mut left,
        );
        self.slots.height = frame.slot_count;
        self.stack.height = floor + height;
        self.meter.spend(budget, left, self.rules.fee_factor.into());
        self.current().position = position;
    }
}

struct N3Frame<'a> {
    rules: &'a Rules,
    heap: &'a mut Heap,
    references: &'a mut References,
    stack: &'a Cells,
    /// The limit on the item count, less the items on the stacks of other instances.
    max_count: isize,
    /// The slots of all contexts, followed by spare cells.
    slots: &'a Cells,
    slot_count: usize,
    /// The running context's slots, by [`Space`](fast::Space).
    spaces: [&'a Cells; 3],
    /// The last one's position is not kept up to date.
    contexts: &'a mut Vec<Context>,
    /// The number of contexts while the running instance's first is the last.
    first_depth: usize,
    tries: &'a mut Vec<Try>,
    serial: u32,
    script_len: usize,
    is_throwing: bool,
}

impl<'a> Frame<'a> for N3Frame<'a> {
    type Lowering = N3;

    const INDEXES_BYTES: bool = true;
    const MAX_LEN: usize = usize::MAX;
    const PLACES_OF_ENTRY: usize = 2;
    const FILLS_HOLES: bool = false;

    #[inline(always)]
    fn perform(run: &mut Run<'a, '_, Self>, op: FastOp) -> Option<Flow> {
        let go_to = |position: usize| Flow::GoTo(position as u32);
        let (frame, stack) = (&mut *run.frame, &mut run.stack);
        match op {
            FastOp::Call(target, end) => return frame.call(end).map(|()| Flow::Jump(target)),
            FastOp::CallPointer(end) => {
                let Item::Pointer(pointer) = stack.peek(0)? else { return None };
                (pointer.instance() == frame.serial).then_some(())?;
                frame.call(end)?;
                stack.height -= 1;
                return Some(go_to(pointer.position()));
            }
            FastOp::Return => {
                let position = frame.ret()?;
                run.refit();
                return Some(Flow::GoTo(position));
            }
            FastOp::PushPointer(position) => {
                stack.push(Item::Pointer(Pointer::new(frame.serial, position as usize)))?
            }
            FastOp::InitSlots(locals, arguments) => {
                let arguments = stack.top(arguments.into())?;
                run.has_room(locals.into()).then_some(())?;
                run.frame.init_slots(locals, arguments)?;
                run.stack.height -= arguments.len();
                run.refit();
            }
            FastOp::Try(position, catch, finally) => {
                frame.open_tries()?.begin(position as usize, [catch.into(), finally.into()]).ok()?
            }
            FastOp::EndTry(target) => return frame.open_tries()?.end(target).ok().map(go_to),
            FastOp::EndFinally if !frame.is_throwing => {
                return frame.open_tries()?.end_finally().ok().map(go_to);
            }
            FastOp::Throw if !frame.is_throwing => {
                stack.peek(0).filter(|&exception| frame.is_counted(exception))?;
                let position = frame.open_tries()?.catch()?;
                return Some(go_to(position));
            }
            FastOp::PackMap => {
                let len = run.count(run.stack.peek(0)?)?;
                let inputs = run.stack.top(2 * len + 1)?;
                inputs[0].set(run.frame.pack_map(&inputs[..2 * len])?);
                run.stack.height -= 2 * len;
                run.refit();
            }
            FastOp::AssertWithMessage => {
                frame.assert(stack.peek(1)?, stack.peek(0)?)?;
                stack.height -= 2;
            }
            FastOp::Remove => {
                frame.remove(stack.peek(1)?, stack.peek(0)?)?;
                stack.height -= 2;
            }
            FastOp::PopElement => stack.replace(1, frame.pop_element(stack.peek(0)?)?),
            FastOp::ReverseElements => {
                frame.reverse(stack.peek(0)?)?;
                stack.height -= 1;
            }
            FastOp::ClearElements => {
                frame.clear(stack.peek(0)?)?;
                stack.height -= 1;
            }
            FastOp::CopyMemory => {
                frame.copy_memory(stack.top(5)?.first_chunk()?)?;
                stack.height -= 5;
            }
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
        self.stack
    }

    #[inline(always)]
    fn max_height(&self) -> isize {
        self.max_count - self.slot_count as isize - self.references.others
    }

    #[inline(always)]
    fn slot(&mut self, Slot(space, index): Slot) -> Option<Item> {
        self.spaces[space as usize].get(usize::from(index)).map(Cell::get)
    }

    #[inline(always)]
    fn store(&mut self, Slot(space, index): Slot, item: Item) -> Option<()> {
        let cell = self.spaces[space as usize].get(usize::from(index))?;
        self.is_counted(item).then_some(())?;
        self.release(cell.get())?;
        cell.set(item);
        Some(())
    }

    #[inline(always)]
    fn is_counted(&self, item: Item) -> bool {
        !item.is_compound() || self.heap.tally_of(item) > 0
    }

    #[inline(always)]
    fn is_shared(&self, compound: Item) -> bool {
        self.heap.tally_of(compound) > 1
    }

    #[inline(always)]
    fn acquire(&mut self, item: Item) -> Option<()> {
        if item.is_compound() {
            *self.heap.tally(item).filter(|count| **count > 0)? += 1;
        }
        Some(())
    }

    #[inline(always)]
    fn release(&mut self, item: Item) -> Option<()> {
        if item.is_compound() {
            match self.heap.tally(item)? {
                0 => return None,
                1 => self.references.release_compound(self.heap, item),
                count => *count -= 1,
            }
        }
        Some(())
    }

    #[inline(always)]
    fn adopt(&mut self, compound: Item) {
        self.heap.tally(compound).into_iter().for_each(|count| *count = 1);
    }

    #[inline(always)]
    fn hold(&mut self, count: usize) {
        self.references.others += count as isize;
    }

    #[inline(never)]
    fn truth(&self, item: Item) -> Option<bool> {
        operators::truth(self.heap, item).ok()
    }

    #[inline(never)]
    fn byte_count(&self, item: Item) -> Option<usize> {
        Some(operators::span(self.heap, item).ok()?.len())
    }

    #[inline(always)]
    fn find(&self, map: Handle, key: Item) -> Option<Found> {
        operators::find(self.heap, map, operators::primitive(key).ok()?).ok()
    }

    #[inline(always)]
    fn new_compound(&mut self, opcode: u8, operand: u8, len: Option<Item>) -> Option<Item> {
        compounds::new_compound(self.heap, opcode, operand, len).ok()
    }

    #[inline(always)]
    fn apply(&mut self, opcode: u8, operand: u8, inputs: &[Item]) -> Option<Item> {
        operators::apply(self.rules, self.heap, opcode, operand, inputs).ok()
    }
}

/// Calls and returns within one instance.
impl N3Frame<'_> {
    /// Points at the slots of `context`, which must be the last.
    #[inline(always)]
    fn select_slots(&mut self, context: Context) {
        let own = &self.slots[context.slots as usize..self.slot_count];
        (self.spaces[0], self.spaces[1]) = own.split_at(context.local_count as usize);
    }

    /// `end` is the position to return to.
    #[inline(always)]
    fn call(&mut self, end: u32) -> Option<()> {
        (self.contexts.len() < DEPTH_LIMIT).then_some(())?;
        let caller = self.contexts.last_mut()?;
        caller.position = end;
        let callee = Context::new(caller.program, 0, self.slot_count, self.tries.len());
        self.contexts.push(callee);
        (self.spaces[0], self.spaces[1]) = (&[], &[]);
        Some(())
    }

    /// Returns the caller's position.
    #[inline(always)]
    fn ret(&mut self) -> Option<u32> {
        (self.contexts.len() > self.first_depth).then_some(())?;
        let callee = self.contexts.pop()?;
        for cell in &self.slots[callee.slots as usize..self.slot_count] {
            if self.release(cell.get()).is_none() {
                self.references.release_compound(self.heap, cell.get());
            }
        }
        self.slot_count = callee.slots as usize;
        self.tries.truncate(callee.tries as usize);
        let caller = *self.contexts.last()?;
        self.select_slots(caller);
        Some(caller.position)
    }

    #[inline(always)]
    fn init_slots(&mut self, local_count: u8, arguments: &Cells) -> Option<()> {
        let end = self.slot_count + usize::from(local_count) + arguments.len();
        let (locals, own) = self.slots.get(self.slot_count..end)?.split_at(local_count.into());
        for (slot, argument) in own.iter().zip(arguments.iter().rev()) {
            slot.set(Some(argument.get()).filter(|&item| self.is_counted(item))?);
        }
        let context = self.contexts.last_mut().filter(|it| it.slots as usize == self.slot_count)?;
        context.local_count = local_count.into();
        locals.iter().for_each(|local| local.set(Item::Null));
        (self.spaces[0], self.spaces[1]) = (locals, own);
        self.slot_count = end;
        Some(())
    }

    #[inline(always)]
    fn open_tries(&mut self) -> Option<OpenTries<'_>> {
        let start = self.contexts.last()?.tries as usize;
        Some(OpenTries { all: self.tries, start, script_len: self.script_len })
    }
}

/// Instructions on objects. One that changes a compound's length needs it to be held elsewhere too,
/// since otherwise its contents would stop counting in the middle of the change.
impl N3Frame<'_> {
    #[inline(never)]
    fn assert(&mut self, condition: Item, message: Item) -> Option<()> {
        let Item::Bytes(text) = message else { return None };
        (condition == Item::True && self.heap.is_text(message, text)).then_some(())
    }

    /// `inputs` are each value and its key, the last entry first.
    #[inline(never)]
    fn pack_map(&mut self, inputs: &Cells) -> Option<Item> {
        let is_plain = !inputs.iter().any(|input| input.get().is_compound());
        (is_plain && !self.heap.wants_collection()).then_some(())?;
        let entries =
            inputs.as_chunks().0.iter().rev().map(|[value, key]| (key.get(), value.get()));
        let map = compounds::pack_map(self.heap, entries).ok()?;
        self.adopt(Item::Map(map));
        self.hold(2 * self.heap.map(map).len());
        Some(Item::Map(map))
    }

    #[inline(never)]
    fn remove(&mut self, holder: Item, key: Item) -> Option<()> {
        self.is_shared(holder).then_some(())?;
        if let Item::Map(map) = holder {
            if let Ok(at) = self.find(map, key)? {
                (!self.heap.map(map).value(at).is_compound()).then_some(())?;
                self.heap.map_mut(map).remove(at);
                self.references.others -= 2;
            }
        } else {
            let (list, at) = (holder.list()?, operators::count(self.heap, key, "").ok()?);
            (!self.heap.list(list).get(at)?.is_compound()).then_some(())?;
            self.heap.list_to_shrink(list).remove(at);
            self.references.others -= 1;
        }
        self.release(holder)
    }

    #[inline(never)]
    fn pop_element(&mut self, holder: Item) -> Option<Item> {
        let list = holder.list().filter(|_| self.is_shared(holder))?;
        let item = *self.heap.list(list).last().filter(|&&item| self.is_counted(item))?;
        self.heap.list_to_shrink(list).pop();
        self.references.others -= 1;
        self.release(holder).map(|()| item)
    }

    #[inline(never)]
    fn reverse(&mut self, holder: Item) -> Option<()> {
        self.is_counted(holder).then_some(())?;
        compounds::reverse(self.heap, holder).ok()?;
        self.release(holder)
    }

    #[inline(never)]
    fn clear(&mut self, holder: Item) -> Option<()> {
        let Item::Array(list) = holder else { return None };
        (self.is_shared(holder) && self.heap.is_flat(holder)).then_some(())?;
        self.references.others -= self.heap.list(list).len() as isize;
        self.heap.list_to_shrink(list).clear();
        self.release(holder)
    }

    #[inline(never)]
    fn copy_memory(&mut self, inputs: &[Cell<Item>; 5]) -> Option<()> {
        let count = |at: usize| operators::count(self.heap, inputs[at].get(), "").ok();
        let (Item::Buffer(target), to, from, count) =
            (inputs[0].get(), count(1)?, count(3)?, count(4)?)
        else {
            return None;
        };
        operators::copy_memory(self.heap, target, to, inputs[2].get(), from, count).ok()
    }
}
