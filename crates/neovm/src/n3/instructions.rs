//! The stepper's instructions for the stack and the slots. The rest are dispatched to their own
//! modules.

use pila_neo_format::{Instruction, binary::signed, n3::*};

use super::{
    Host, MAX_ITEM_SIZE, Vm,
    lowering::{branch_test, slot_access},
    operators::{self, Failure},
};
use crate::{Fault, Item, Pointer, fast::Space, fault::require};

/// An instruction that does not borrow its script.
#[derive(Clone, Copy)]
pub(super) struct Decoded {
    pub opcode: u8,
    pub position: usize,
    pub end: usize,
    operand_size: usize,
    /// An operand of up to eight bytes, as a signed number.
    pub number: i64,
}

impl Decoded {
    #[inline(always)]
    pub(super) fn new(instruction: &Instruction<'_>) -> Self {
        let Instruction { opcode, position, end, operand, .. } = *instruction;
        Self {
            opcode,
            position,
            end,
            operand_size: operand.len(),
            number: if operand.len() <= 8 { signed(operand) } else { 0 },
        }
    }

    #[inline(always)]
    pub(super) fn target(&self) -> i64 {
        self.position as i64 + self.number
    }
}

impl Vm {
    #[inline(always)]
    pub(super) fn execute(
        &mut self,
        host: &mut dyn Host,
        instruction: Decoded,
    ) -> Result<(), Fault> {
        let Decoded { opcode, number, .. } = instruction;
        match opcode {
            CALL | CALL_L => {
                let program = self.current().program;
                self.enter(program, instruction.target())
            }
            RET => self.ret(host),
            INITSLOT => self.init_slots(number as u8, (number >> 8) as u8),
            TRY => self.begin_try(instruction.position, [(number as i8).into(), number >> 8]),
            TRY_L => self.begin_try(instruction.position, [(number as i32).into(), number >> 32]),
            ENDTRY | ENDTRY_L => self.end_try(instruction.target()),
            ENDFINALLY => self.end_finally(host),
            THROW => self.take().and_then(|exception| self.throw(host, exception)),
            SYSCALL => host.syscall(self, number as u32),
            CALLT => host.call_token(self, number as u16),
            _ => match self.execute_locally(instruction) {
                Ok(()) => Ok(()),
                Err(Failure::Fault(fault)) => Err(fault),
                Err(Failure::Catchable(message)) => {
                    let exception = self.heap.new_bytes(message.as_bytes());
                    self.throw(host, exception)
                }
            },
        }
    }

    #[inline(never)]
    fn execute_locally(&mut self, instruction: Decoded) -> Result<(), Failure> {
        let Decoded { opcode, number, .. } = instruction;
        match opcode {
            PUSHINT8..=PUSHINT64 => self.push(Item::Integer(number)),
            PUSHM1..=PUSH16 => self.push(Item::Integer(i64::from(opcode) - i64::from(PUSH0))),
            PUSHT | PUSHF => self.push((opcode == PUSHT).into()),
            PUSHNULL => self.push(Item::Null),
            PUSHINT128 | PUSHINT256 | PUSHDATA1..=PUSHDATA4 => self.push_operand(instruction)?,
            PUSHA => {
                let program = self.current().program;
                let serial = self.instance().serial;
                let position = self.checked_position(program, instruction.target())?;
                self.push(Item::Pointer(Pointer::new(serial, position as usize)));
            }

            NOP => {}
            JMP..=JMPLE_L => self.jump(instruction)?,
            CALLA => match self.take()? {
                Item::Pointer(pointer) if pointer.instance() == self.instance().serial => {
                    self.call_within(pointer.position())?
                }
                _ => return Err(Fault::Expected("a pointer into this script").into()),
            },
            ABORT | ABORTMSG | ASSERT | ASSERTMSG => self.assert(opcode)?,

            DEPTH..=REVERSEN => self.shuffle(opcode)?,
            INITSSLOT => {
                let count = usize::from(number as u8);
                let statics = &mut self.instance().statics;
                require(count > 0 && statics.is_empty(), || {
                    Fault::Invalid("static fields are made once, and at least one")
                })?;
                statics.resize(count, Item::Null);
                self.references.others += count as isize;
            }
            LDSFLD0..=STARG => self.access_slot(opcode, number as u8)?,

            MEMCPY => self.memcpy()?,
            SHL | SHR
                if !self.rules.zero_shift_converts
                    && self.heap.integer(self.stack.peek(0)?) == Some(0.into()) =>
            {
                _ = self.take()?
            }
            _ => match operators::input_count(opcode) {
                Some(count) => self.operate(opcode, number as u8, count)?,
                None => self.execute_on_compound(opcode, number as u8)?,
            },
        }
        Ok(())
    }

    /// Executes an opcode that pops `count` items, pushes one, and has no side effects.
    #[inline(always)]
    fn operate(&mut self, opcode: u8, operand: u8, count: usize) -> Result<(), Failure> {
        let mut inputs = [Item::Null; 3];
        for input in inputs[..count].iter_mut().rev() {
            *input = self.take()?;
        }
        // `EQUAL` finds an object equal to itself, but a template equal to nothing. So identical
        // operands must not be replaced by their template.
        if self.heap.has_lazy_copies() && inputs[0] != inputs[1] {
            inputs = inputs.map(|input| self.heap.readable(input));
        }
        let mut result =
            operators::apply(&self.rules, &mut self.heap, opcode, operand, &inputs[..count])?;
        if result.is_template() {
            // Only `PICKITEM` returns an element, and it has succeeded, so the key exists.
            let at = match inputs[0] {
                Item::Map(map) => operators::find(&self.heap, map, inputs[1])?.unwrap_or_default(),
                _ => operators::count(&self.heap, inputs[1], "the index")?,
            };
            result = self.heap.unshare(inputs[0], at, result);
        }
        self.push(result);
        Ok(())
    }

    fn push_operand(
        &mut self,
        Decoded { opcode, end, operand_size, .. }: Decoded,
    ) -> Result<(), Fault> {
        require(operand_size <= MAX_ITEM_SIZE, || Fault::TooLarge("the item"))?;
        let program = self.current().program;
        let operand = &self.programs.script(program)[end - operand_size..end];
        let item = operators::constant(&mut self.heap, opcode, operand);
        self.push(item);
        Ok(())
    }

    /// Pops a number from 0 to `i32::MAX`.
    pub(super) fn pop_count(&mut self, what: &'static str) -> Result<usize, Fault> {
        let item = self.take()?;
        operators::count(&self.heap, item, what)
    }

    fn pop_truth(&mut self) -> Result<bool, Fault> {
        let item = self.take()?;
        operators::truth(&self.heap, item)
    }

    fn jump(&mut self, instruction: Decoded) -> Result<(), Fault> {
        let is_taken = match (instruction.opcode & !1, branch_test(instruction.opcode)) {
            (_, Some(test)) => {
                let (right, left) = (self.take()?, self.take()?);
                test.holds(
                    operators::integer(&self.heap, left)?
                        .cmp(&operators::integer(&self.heap, right)?),
                )
            }
            (JMP, _) => true,
            (opcode, _) => self.pop_truth()? == (opcode == JMPIF),
        };
        if is_taken {
            // Unlike a call, a jump may not target the very end of the script.
            let program = self.current().program;
            self.checked_position(program, instruction.target() + 1)?;
            self.current().position = self.checked_position(program, instruction.target())?;
        }
        Ok(())
    }

    fn assert(&mut self, opcode: u8) -> Result<(), Fault> {
        let message = matches!(opcode, ABORTMSG | ASSERTMSG).then(|| self.take()).transpose()?;
        let aborts = matches!(opcode, ABORT | ABORTMSG);
        let holds = !aborts && self.pop_truth()?;
        let message =
            message.filter(|&item| item != Item::Null).map(|item| self.heap.readable(item));
        let is_text = match message {
            Some(item @ (Item::Bytes(bytes) | Item::Buffer(bytes))) => {
                self.heap.is_text(item, bytes)
            }
            Some(item) => str::from_utf8(&operators::span(&self.heap, item)?).is_ok(),
            None => true,
        };
        require(is_text, || Fault::Expected("a message in UTF-8"))?;
        require(holds, || {
            let cause = if aborts { "the script aborted" } else { "an assertion failed" };
            Fault::Aborted(match message.and_then(|item| operators::span(&self.heap, item).ok()) {
                Some(text) => format!("{cause}: {}", String::from_utf8_lossy(&text)).into(),
                None => cause.into(),
            })
        })
    }

    fn shuffle(&mut self, opcode: u8) -> Result<(), Fault> {
        let depth = match opcode {
            XDROP | PICK | ROLL | REVERSEN => self.pop_count("the depth")?,
            NIP | OVER => 1,
            SWAP | ROT => 2,
            REVERSE3 => 3,
            REVERSE4 => 4,
            _ => 0,
        };
        match opcode {
            DEPTH => self.push(Item::Integer(self.stack.len() as i64)),
            DROP | NIP | XDROP => self.stack.roll(depth).and_then(|()| self.take().map(drop))?,
            CLEAR => while self.take().is_ok() {},
            DUP | OVER | PICK => self.push(self.stack.peek(depth)?),
            TUCK => {
                let top = self.stack.peek(0)?;
                self.stack.insert(2, top)?;
                self.references.acquire(&mut self.heap, top);
            }
            ROLL if depth == 0 => {}
            ROT | ROLL => self.stack.roll(depth)?,
            _ => self.stack.top(depth)?.reverse(),
        }
        Ok(())
    }

    #[inline(always)]
    fn init_slots(&mut self, locals: u8, arguments: u8) -> Result<(), Fault> {
        let start = self.slots.height;
        let is_first = self.current().slots as usize == start;
        require(is_first && locals | arguments != 0, || {
            Fault::Invalid("slots are made once, and at least one")
        })?;
        self.stack.top(arguments.into())?;
        self.current().local_count = locals.into();
        (0..locals).for_each(|_| self.slots.push(Item::Null));
        for _ in 0..arguments {
            let argument = self.take()?;
            self.slots.push(argument);
        }
        self.slots.all()[start + usize::from(locals)..]
            .iter()
            .for_each(|&argument| self.references.acquire(&mut self.heap, argument));
        Ok(())
    }

    fn access_slot(&mut self, opcode: u8, operand: u8) -> Result<(), Fault> {
        let (space, index, stores) = slot_access(opcode, operand);
        let stored = stores.then(|| self.take()).transpose()?;
        let context = *self.current();
        let (locals, arguments) = self.slots.cells[context.slots as usize..self.slots.height]
            .split_at_mut(context.local_count as usize);
        let slots = match space {
            Space::Locals => locals,
            Space::Arguments => arguments,
            Space::Statics => {
                self.instances.last_mut().map_or(&mut [][..], |instance| &mut instance.statics)
            }
        };
        let slot = slots.get_mut(usize::from(index)).ok_or(Fault::OutOfRange("the slot"))?;
        let old = *slot;
        match stored {
            None => self.push(old),
            Some(new) => {
                *slot = new;
                self.references.release(&mut self.heap, old);
                self.references.acquire(&mut self.heap, new);
            }
        }
        Ok(())
    }

    fn memcpy(&mut self) -> Result<(), Fault> {
        let count = self.pop_count("the count")?;
        let from = self.pop_count("the index")?;
        let source = self.take()?;
        let (to, Item::Buffer(target)) = (self.pop_count("the index")?, self.take()?) else {
            return Err(Fault::Expected("a buffer"));
        };
        operators::copy_memory(&mut self.heap, target, to, source, from, count)
    }
}
