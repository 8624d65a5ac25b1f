//! The opcodes that pop some items, push one, and have no side effects.

use std::cmp::Ordering;

use pila_neo_format::legacy::*;

use super::{
    MAX_ITEM_SIZE, compounds, equality,
    lowering::{arithmetic, comparison},
    unbounded, values,
};
use crate::{
    Fault, Heap, Item,
    fault::require,
    integer::{Arithmetic, Integer},
};

/// The items that an opcode pops its operands from. After a fault, those that it has not popped
/// are left.
pub(super) struct Operands<'a> {
    pub heap: &'a mut Heap,
    pub items: &'a [Item],
}

impl Operands<'_> {
    #[inline(always)]
    pub(super) fn apply(&mut self, opcode: u8) -> Result<Item, Fault> {
        match opcode {
            CAT..=SIZE => self.splice(opcode),
            EQUAL => {
                let (right, left) = (self.pop()?, self.pop()?);
                Ok(equality::are_equal(self.heap, left, right).into())
            }
            HASKEY => {
                let key = compounds::key(self.pop()?)?;
                let holder = self.pop()?;
                compounds::has_key(self.heap, holder, key).map(Item::from)
            }
            _ => self.calculate(opcode),
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> Result<Item, Fault> {
        self.items.split_off_last().copied().ok_or(Fault::StackUnderflow)
    }

    fn pop_truth(&mut self) -> Result<bool, Fault> {
        self.pop().map(|item| values::truth(self.heap, item))
    }

    #[inline(always)]
    fn pop_count(&mut self, what: &'static str) -> Result<usize, Fault> {
        self.pop().and_then(|item| values::count(self.heap, item, what))
    }

    fn pop_bounded(&mut self) -> Result<Integer, Fault> {
        self.pop().and_then(|item| values::bounded(self.heap, item))
    }

    /// Pops an item that can be read as a number of any size.
    fn pop_unbounded(&mut self) -> Result<Item, Fault> {
        let item = self.pop()?;
        values::number(self.heap, item).map(|_| item)
    }

    /// Pops an item that can be read as bytes, and returns its length too.
    #[inline(always)]
    fn pop_sized(&mut self) -> Result<(Item, usize), Fault> {
        let item = self.pop()?;
        Ok((item, values::span(self.heap, item)?.len()))
    }

    #[inline(always)]
    fn splice(&mut self, opcode: u8) -> Result<Item, Fault> {
        let wanted =
            if matches!(opcode, SUBSTR..=RIGHT) { self.pop_count("the count")? } else { 0 };
        let start = if opcode == SUBSTR { self.pop_count("the index")? } else { 0 };
        let (item, len) = self.pop_sized()?;
        let parts = match opcode {
            SIZE => return Ok(Item::Integer(len as i64)),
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
        Ok(Item::Bytes(bytes))
    }

    /// Arithmetic opcodes. Only these limit their numbers to 32 bytes.
    fn calculate(&mut self, opcode: u8) -> Result<Item, Fault> {
        match opcode {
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
                let bits =
                    self.pop().and_then(|item| values::small(self.heap, item, "the shift"))?;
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
            &values::number(self.heap, left)?,
            &values::number(self.heap, right)?,
        ))
    }

    fn bitwise(
        &mut self,
        operands: [Item; 2],
        operation: impl Fn(u8, u8) -> u8,
    ) -> Result<Item, Fault> {
        values::add_unbounded(self.heap, operands, |left, right, out| {
            unbounded::bitwise(left, right, operation, out)
        })
    }

    fn negate(&mut self, number: Item) -> Result<Item, Fault> {
        values::add_unbounded(self.heap, [number; 2], |number, _, out| {
            unbounded::negate(number, out)
        })
    }

    /// The same number as an item of the type Integer.
    fn as_integer(&mut self, number: Item) -> Result<Item, Fault> {
        values::add_unbounded(self.heap, [number; 2], |number, _, out| {
            out.extend_from_slice(number)
        })
    }
}
