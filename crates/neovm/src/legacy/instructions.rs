//! The stepper's instructions. Calls, compounds and signatures are dispatched to their own modules.
//!
//! Operands are popped and checked one at a time, in the reference VM's order, so that a debugger
//! sees the same stack after a fault.

use std::cmp::Ordering;

use pila_neo_format::{DecodeError, Dialect, binary::signed, legacy::*, syscall};

use super::{
    Host, MAX_ITEM_SIZE, Vm,
    count::Tally,
    equality,
    lowering::{arithmetic, comparison},
    unbounded, values,
};
use crate::{
    Fault, Item,
    fault::require,
    integer::{Arithmetic, Integer},
};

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
            ARRAYSIZE..=VALUES => self.execute_on_compound(opcode)?,
            CAT..=SIZE => self.splice(opcode)?,
            INVERT..=WITHIN => self.calculate(opcode).map(|result| self.push(result))?,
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

    fn pop_bounded(&mut self) -> Result<Integer, Fault> {
        values::bounded(&self.heap, self.stack.pop()?)
    }

    /// Pops an item that can be read as a number of any size.
    fn pop_unbounded(&mut self) -> Result<Item, Fault> {
        let item = self.pop()?;
        values::number(&self.heap, item).map(|_| item)
    }

    /// Pops an item that can be read as bytes, and returns its length too.
    fn pop_sized(&mut self) -> Result<(Item, usize), Fault> {
        let item = self.pop()?;
        Ok((item, values::span(&self.heap, item)?.len()))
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

    fn splice(&mut self, opcode: u8) -> Result<(), Fault> {
        let wanted =
            if matches!(opcode, SUBSTR..=RIGHT) { self.pop_count("the count")? } else { 0 };
        let start = if opcode == SUBSTR { self.pop_count("the index")? } else { 0 };
        let (item, len) = self.pop_sized()?;
        let parts = match opcode {
            SIZE => {
                self.push(Item::Integer(len as i64));
                return Ok(());
            }
            CAT => {
                let (first, first_len) = self.pop_sized()?;
                require(first_len + len <= MAX_ITEM_SIZE || first_len.min(len) == 0, || {
                    Fault::TooLarge("the item")
                })?;
                [(first, 0..first_len), (item, 0..len)]
            }
            RIGHT => [
                (item, len.checked_sub(wanted).ok_or(Fault::OutOfRange("the count"))?..len),
                (item, 0..0),
            ],
            _ => [(item, start.min(len)..(start + wanted).min(len)), (item, 0..0)],
        };
        let len = parts[0].1.len() + parts[1].1.len();
        let bytes = self.heap.add_bytes(len, |heap, bytes| {
            bytes.reserve_exact(len);
            for (item, range) in parts {
                bytes.extend_from_slice(
                    &values::span(heap, item).as_deref().unwrap_or_default()[range],
                );
            }
        });
        self.push(Item::Bytes(bytes));
        Ok(())
    }

    /// Arithmetic opcodes. Only these limit their numbers to 32 bytes.
    fn calculate(&mut self, opcode: u8) -> Result<Item, Fault> {
        match opcode {
            EQUAL => {
                let (right, left) = (self.pop()?, self.pop()?);
                Ok(equality::are_equal(&mut self.heap, left, right).into())
            }
            NOT => Ok((!self.pop_truth()?).into()),
            BOOLAND => Ok((self.pop_truth()? & self.pop_truth()?).into()),
            BOOLOR => Ok((self.pop_truth()? | self.pop_truth()?).into()),
            INC | DEC => {
                let value = self.pop_bounded()?;
                self.heap.calculate(
                    Arithmetic::Add,
                    value,
                    if opcode == INC { 1 } else { -1 }.into(),
                )
            }
            SHL | SHR => {
                let bits = values::small(&self.heap, self.stack.pop()?, "the shift")?;
                require(bits.unsigned_abs() <= 256, || Fault::OutOfRange("the shift"))?;
                let operation =
                    if (opcode == SHL) == (bits >= 0) { Arithmetic::Shl } else { Arithmetic::Shr };
                let value = self.pop_bounded()?;
                self.heap.calculate(operation, value, i64::from(bits.abs()).into())
            }
            ADD..=MOD if let Some(operation) = arithmetic(opcode) => {
                let (right, left) = (self.pop_bounded()?, self.pop_bounded()?);
                // The minimum divided by -1 is the one quotient that exceeds 32 bytes, and the
                // reference VM does not check it.
                if opcode == DIV && right == (-1).into() {
                    let left = self.heap.add_integer(left);
                    return self.negate(left);
                }
                self.heap.calculate(operation, left, right)
            }
            _ => self.calculate_unbounded(opcode),
        }
    }

    fn calculate_unbounded(&mut self, opcode: u8) -> Result<Item, Fault> {
        const ZERO: Item = Item::Integer(0);
        let top = self.pop_unbounded()?;
        match opcode {
            NZ => Ok(self.compare(top, ZERO)?.is_ne().into()),
            SIGN => Ok(Item::Integer(self.compare(top, ZERO)? as i64)),
            INVERT => self.bitwise([top, Item::Integer(-1)], |a, b| a ^ b),
            ABS if self.compare(top, ZERO)?.is_ge() => self.as_integer(top),
            ABS | NEGATE => self.negate(top),
            _ => {
                let under = self.pop_unbounded()?;
                match opcode {
                    _ if let Some(test) = comparison(opcode) => {
                        Ok(test.holds(self.compare(under, top)?).into())
                    }
                    WITHIN => {
                        let value = self.pop_unbounded()?;
                        Ok((self.compare(under, value)?.is_le()
                            && self.compare(value, top)?.is_lt())
                        .into())
                    }
                    AND => self.bitwise([under, top], |a, b| a & b),
                    OR => self.bitwise([under, top], |a, b| a | b),
                    XOR => self.bitwise([under, top], |a, b| a ^ b),
                    _ => {
                        let takes_under = self.compare(under, top)?.is_lt() == (opcode == MIN);
                        self.as_integer(if takes_under { under } else { top })
                    }
                }
            }
        }
    }

    fn compare(&self, left: Item, right: Item) -> Result<Ordering, Fault> {
        Ok(unbounded::compare(
            &values::number(&self.heap, left)?,
            &values::number(&self.heap, right)?,
        ))
    }

    fn bitwise(
        &mut self,
        operands: [Item; 2],
        operation: impl Fn(u8, u8) -> u8,
    ) -> Result<Item, Fault> {
        values::add_unbounded(&mut self.heap, operands, |left, right, out| {
            unbounded::bitwise(left, right, operation, out)
        })
    }

    fn negate(&mut self, number: Item) -> Result<Item, Fault> {
        values::add_unbounded(&mut self.heap, [number; 2], |number, _, out| {
            unbounded::negate(number, out)
        })
    }

    /// The same number as an item of the type Integer.
    fn as_integer(&mut self, number: Item) -> Result<Item, Fault> {
        values::add_unbounded(&mut self.heap, [number; 2], |number, _, out| {
            out.extend_from_slice(number)
        })
    }
}
