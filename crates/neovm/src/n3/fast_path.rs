//! N3's entry to the fast path. Ordinary calls, returns and `try` blocks are handled here, without
//! going back to the stepper.

use pila_neo_format::n3::{CALL, CALL_L, ENDFINALLY, ENDTRY, ENDTRY_L, INITSLOT, RET, TRY};

use super::{
    Vm,
    tries::{OpenTries, Try},
    vm::Context,
};
use crate::{
    DEPTH_LIMIT, ITEM_LIMIT, Item,
    fast::{self, ControlOp, Exit, Frame},
    stack::Stack,
};

impl Vm {
    /// Runs until an instruction needs the stepper. If that is a control instruction, returns it
    /// already decoded.
    #[inline(never)]
    pub(super) fn run_fast_path(&mut self) -> Option<ControlOp> {
        let Self { rules, heap, stack, slots, contexts, instances, programs, meter, .. } = self;
        let instance = instances.last_mut()?;
        let context = *contexts.last()?;
        let mut calls = Calls {
            stack,
            slots,
            contexts,
            base: instance.depth,
            tries: &mut self.tries,
            current: context,
            is_throwing: self.exception.is_some(),
        };
        let mut position = context.position as usize;
        let next = 'decoding: loop {
            let program = programs.decoded(context.program, position, rules, heap);
            loop {
                let room = calls.room(self.references.others);
                let (locals, arguments) = calls.slots[calls.current.slots as usize..]
                    .split_at_mut(calls.current.local_count as usize);
                let floor = calls.stack.floor;
                let height = calls.stack.len();
                let mut frame = Frame {
                    cells: &mut calls.stack.cells[floor..],
                    height,
                    slots: [locals, arguments, &mut instance.statics],
                    position,
                    may_have_dropped: false,
                    held: &mut self.references.others,
                };
                let exit =
                    fast::execute(rules, program, &mut frame, room.max(0) as usize, heap, meter);
                calls.stack.height = floor + frame.height;
                position = frame.position;
                let mut control = match exit {
                    Exit::Decode => continue 'decoding,
                    Exit::Step => break 'decoding None,
                    Exit::Control(control) => control,
                };
                loop {
                    let fee = rules.scaled(control.price.into());
                    let next = meter.affords(fee).then(|| {
                        calls.perform(
                            control,
                            position,
                            program.script.len(),
                            self.references.others,
                        )
                    });
                    let Some(next) = next.flatten() else { break 'decoding Some(control) };
                    meter.consumed += fee;
                    meter.steps += 1;
                    position = next;
                    // A method seldom starts with a control instruction, so the lookup is skipped
                    // after `INITSLOT`.
                    match (control.opcode != INITSLOT)
                        .then(|| program.control_at(position))
                        .flatten()
                    {
                        Some(another) => control = another,
                        None => break,
                    }
                }
            }
        };
        calls.contexts.last_mut()?.position = position as u32;
        next
    }
}

struct Calls<'a> {
    stack: &'a mut Stack,
    slots: &'a mut Vec<Item>,
    contexts: &'a mut Vec<Context>,
    tries: &'a mut Vec<Try>,
    /// The number of contexts below the running instance's first.
    base: usize,
    /// A copy of the last context. Its position is not kept up to date.
    current: Context,
    is_throwing: bool,
}

impl Calls<'_> {
    /// How far the item count may still rise. `others` is the part that is neither on stacks nor in
    /// slots.
    #[inline(always)]
    fn room(&self, others: isize) -> isize {
        ITEM_LIMIT as isize - (self.stack.height + self.slots.len()) as isize - others
    }

    /// Executes a control instruction and returns the next position. Returns `None`, with nothing
    /// changed, if it needs the stepper.
    #[inline(always)]
    fn perform(
        &mut self,
        control: ControlOp,
        position: usize,
        script_len: usize,
        others: isize,
    ) -> Option<usize> {
        let end = position + usize::from(control.size);
        let mut tries =
            OpenTries { all: self.tries, start: self.current.tries as usize, script_len };
        let operand = i64::from(control.operand);
        match control.opcode {
            TRY => tries.begin(position, [(operand as i8).into(), operand >> 8]).ok().map(|()| end),
            ENDTRY | ENDTRY_L => tries.end(position as i64 + operand).ok(),
            ENDFINALLY if !self.is_throwing => tries.end_finally().ok(),
            CALL | CALL_L => {
                let target = position.checked_add_signed(control.operand as isize)?;
                (target <= script_len && self.contexts.len() < DEPTH_LIMIT).then_some(())?;
                self.contexts.last_mut()?.position = end as u32;
                self.current = Context {
                    program: self.current.program,
                    position: target as u32,
                    slots: self.slots.len() as u32,
                    local_count: 0,
                    tries: self.tries.len() as u32,
                    continuation: None,
                };
                self.contexts.push(self.current);
                Some(target)
            }
            INITSLOT => {
                let [locals, count, ..] = control.operand.to_le_bytes();
                let room = self.room(others);
                let arguments = self.stack.top(count.into()).ok()?;
                let is_first = self.current.slots as usize == self.slots.len();
                let fits = locals | count != 0 && isize::from(locals) <= room;
                (is_first && fits && are_plain(arguments)).then_some(())?;
                self.contexts.last_mut()?.local_count = locals.into();
                self.current.local_count = locals.into();
                (0..locals).for_each(|_| self.slots.push(Item::Null));
                arguments.iter().rev().for_each(|&argument| self.slots.push(argument));
                self.stack.height -= usize::from(count);
                Some(end)
            }
            RET => {
                let start = self.current.slots as usize;
                let is_inner = self.contexts.len() > self.base + 1;
                (is_inner && are_plain(&self.slots[start..])).then_some(())?;
                self.slots.truncate(start);
                self.tries.truncate(self.current.tries as usize);
                self.contexts.pop();
                self.current = *self.contexts.last()?;
                Some(self.current.position as usize)
            }
            _ => None,
        }
    }
}

/// Whether the items can be moved or dropped without changing any reference count.
#[inline(always)]
fn are_plain(items: &[Item]) -> bool {
    !items.iter().any(|item| item.is_compound())
}
