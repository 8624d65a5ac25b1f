//! The stepper's instructions. Operators, calls, compounds and signatures are
//! dispatched to their own modules.
//!
//! Operands are popped and checked one at a time, in the reference VM's order, so that a debugger
//! sees the same stack after a fault.

use pila_neo_format::{DecodeError, Dialect, binary::signed, legacy::*, syscall};

use super::{Host, MAX_ITEM_SIZE, Vm, count::Tally, operators::Operands, values};
use crate::{Fault, Item, fault::require};

impl Vm {
    #[inline(always)]
    pub(super) fn execute(&mut self, host: &mut dyn Host) -> Result<(), Fault> {
        let (program, position) = (self.current().program, self.current().position);
        let instruction = match Dialect::Legacy.decode(self.programs.script(program), position) {
            Ok(instruction) => instruction,
            Err(error) => return Err(self.undecodable(error, program, position)),
        };
        let (opcode, operand, end) = (instruction.opcode, instruction.operand, instruction.end);
        let service = (opcode == SYSCALL).then(|| syscall::id_of_operand(operand));
        let price = match service.and_then(|id| syscall::find(Dialect::Legacy, id)) {
            Some(service) => service.price.into(),
            None if end == position => 0,
            None if opcode == CHECKMULTISIG => self.multisig_price()?,
            None => instruction.row.price.into(),
        };
        self.meter.steps += 1;
        self.meter.charge(super::vm::FEE_PER_UNIT.saturating_mul(price))?;
        if let Some(context) = self.contexts.last_mut() {
            context.position = end;
        }

        match opcode {
            // The reference VM represents an empty operand as missing, and faults on it.
            PUSHDATA1..=PUSHDATA4 | SYSCALL if operand.is_empty() => {
                return Err(Fault::Invalid("the operand is empty"));
            }
            ..=PUSHDATA4 => {
                require(operand.len() <= MAX_ITEM_SIZE, || Fault::TooLarge("the item"))?;
                self.stack.push(self.heap.new_bytes(operand));
            }
            SYSCALL => {
                require(operand.len() <= 252, || Fault::TooLarge("the service's name"))?;
                host.syscall(self, service.unwrap_or_default())?;
            }
            JMP..=JMPIFNOT => self.jump(opcode, position as i64 + signed(operand))?,
            CALL..=APPCALL | TAILCALL | CALL_I..=CALL_EDT => {
                let mut copy = [0; 22];
                copy[..operand.len()].copy_from_slice(operand);
                self.transfer(host, opcode, position, &copy)?;
            }
            SHA1..=CHECKMULTISIG => self.execute_crypto(host, opcode)?,
            CAT..=WITHIN | HASKEY => self.operate(opcode)?,
            ARRAYSIZE..=VALUES => self.execute_on_compound(opcode)?,
            _ => self.shuffle(opcode)?,
        }
        self.tally(Tally::of(opcode))
    }

    /// The fault for an undefined opcode or a push of negative length. The reference VM counts and
    /// charges for such an instruction before it faults.
    #[cold]
    fn undecodable(&mut self, error: DecodeError, program: u32, position: usize) -> Fault {
        let price = match (error, &self.programs.script(program)[position..]) {
            (DecodeError::Undefined(byte), _) => u64::from(byte > NOP),
            (_, [PUSHDATA4, _, _, _, 0x80..=0xff, ..]) => 0,
            _ => return error.into(),
        };
        self.meter.steps += 1;
        self.charge(price).err().unwrap_or(error.into())
    }

    fn jump(&mut self, opcode: u8, target: i64) -> Result<(), Fault> {
        let program = self.current().program;
        let target = self.checked_position(program, target)?;
        if opcode != JMP {
            self.tally(Tally::Estimate(-1))?;
        }
        if opcode == JMP || self.pop_truth()? == (opcode == JMPIF) {
            self.current().position = target;
        }
        Ok(())
    }

    /// Checks a jump's target. The end of the script is a valid one.
    pub(super) fn checked_position(&self, program: u32, position: i64) -> Result<usize, Fault> {
        require(position as u64 <= self.programs.script(program).len() as u64, || Fault::BadTarget)
            .map(|()| position as usize)
    }

    fn pop_truth(&mut self) -> Result<bool, Fault> {
        Ok(values::truth(&self.heap, self.stack.pop()?))
    }

    #[inline]
    pub(super) fn pop_count(&mut self, what: &'static str) -> Result<usize, Fault> {
        values::count(&self.heap, self.stack.pop()?, what)
    }

    #[inline(always)]
    fn shuffle(&mut self, opcode: u8) -> Result<(), Fault> {
        let depth = match opcode {
            XDROP | XSWAP | XTUCK | PICK | ROLL => self.pop_count("the depth")?,
            NIP | OVER | SWAP => 1,
            ROT | TUCK => 2,
            _ => 0,
        };
        match opcode {
            PUSHM1..=PUSH16 => self.push(Item::Integer(i64::from(opcode) - i64::from(PUSH1 - 1))),
            DUPFROMALTSTACK => self.push(self.alt_stack.peek(0)?),
            TOALTSTACK => self.alt_stack.push(self.stack.pop()?),
            FROMALTSTACK => self.stack.push(self.alt_stack.pop()?),
            DEPTH => self.push(Item::Integer(self.stack.len() as i64)),
            DROP | NIP | XDROP => _ = self.stack.remove(depth)?,
            DUP | OVER | PICK => self.push(self.stack.peek(depth)?),
            XSWAP | ROLL if depth == 0 => {}
            XSWAP => self.stack.top(depth + 1)?.swap(0, depth),
            ROLL | ROT | SWAP => self.stack.roll(depth)?,
            XTUCK | TUCK => {
                require(depth > 0, || Fault::OutOfRange("the depth"))?;
                self.stack.insert(depth, self.stack.peek(0)?)?;
            }
            THROW => return Err(Fault::Aborted("the script threw".into())),
            THROWIFNOT => {
                require(self.pop_truth()?, || Fault::Aborted("an assertion failed".into()))?
            }
            _ => {}
        }
        Ok(())
    }

    /// Executes an opcode that pops some items, pushes one, and has no side effects.
    fn operate(&mut self, opcode: u8) -> Result<(), Fault> {
        let items = &self.stack.cells[self.stack.floor..self.stack.height];
        let mut operands = Operands { heap: &mut self.heap, items };
        let result = operands.apply(opcode);
        self.stack.height = self.stack.floor + operands.items.len();
        result.map(|item| self.push(item))
    }
}
