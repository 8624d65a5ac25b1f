//! The common case of each op.

use std::hint::cold_path;

use super::{
    FastOp, Semantics, Slot,
    objects::{
        acquire, append, apply, calculate_wide, compare_wide, exchange, release, remove_key,
        set_value, sign_wide,
    },
};
use crate::{
    Heap, Item,
    integer::{Arithmetic, Comparison},
};

pub(super) struct Run<'a, 'b, S> {
    pub rules: &'a S,
    pub heap: &'a mut Heap,
    /// The stack and its spare cells. The slice ends at the item limit, so one bounds check catches
    /// both overflow and underflow.
    pub cells: &'a mut [Item],
    pub height: usize,
    pub slots: &'a mut [&'b mut [Item]; 3],
    pub may_have_dropped: bool,
    pub held: &'a mut isize,
}

impl<S: Semantics> Run<'_, '_, S> {
    /// Runs an op, and returns the target if it jumps. Returns `None`, with nothing changed, if the
    /// op needs the stepper.
    #[inline(always)]
    pub(super) fn perform(&mut self, fast_op: &FastOp) -> Option<Option<u32>> {
        match *fast_op {
            FastOp::Step | FastOp::Control(_) => return None,
            FastOp::Nothing => {}
            FastOp::Push(item) => self.push(item)?,
            FastOp::Load(slot) => self.push_again(self.slot(slot)?)?,
            FastOp::LoadTwo(first, second) => {
                let items = [self.slot(first)?, self.slot(second)?];
                *self.cells.get_mut(self.height..)?.first_chunk_mut()? = items;
                acquire::<S>(self.heap, items[0])?;
                if acquire::<S>(self.heap, items[1]).is_none() {
                    return release::<S>(self.heap, items[0]).and(None);
                }
                self.height += 2;
            }
            FastOp::Pick(depth) => self.push_again(self.peek(depth.into())?)?,
            FastOp::PickAny => {
                let Item::Integer(depth) = self.peek(0)? else { return None };
                let item = self.peek(usize::from(u16::try_from(depth).ok()?) + 1)?;
                acquire::<S>(self.heap, item)?;
                self.replace(1, item);
            }
            FastOp::Store(Slot(space, index)) => {
                let item = self.peek(0)?;
                let slot = self.slots[space as usize].get_mut(usize::from(index))?;
                // The stepper would release the item's reference and then acquire it again.
                if item.is_compound() && (*self.heap.tally(item)? < 2 || slot.is_compound()) {
                    return None;
                }
                release::<S>(self.heap, *slot)?;
                *slot = item;
                self.height -= 1;
            }
            FastOp::Copy(slot) => {
                *self.plain_slot(slot)? = self.peek(0).filter(|item| !item.is_compound())?;
            }
            FastOp::Drop => {
                release::<S>(self.heap, self.peek(0)?)?;
                self.pop_loosely(1);
            }
            FastOp::Nip => {
                let [under, top] = *self.top()?;
                release::<S>(self.heap, under)?;
                self.replace(2, top);
                self.may_have_dropped = true;
            }
            FastOp::Swap => self.top::<2>()?.swap(0, 1),
            FastOp::Tuck => {
                let [under, top] = *self.top()?;
                self.push_again(top)?;
                *self.top()? = [top, under, top];
            }
            FastOp::Rotate => {
                let items = self.top()?;
                let [a, b, c] = *items;
                *items = [b, c, a];
            }
            FastOp::Reverse(count) => {
                self.cells.get_mut(self.height.checked_sub(count.into())?..self.height)?.reverse()
            }
            FastOp::Add => self.calculate(Arithmetic::Add, None)?,
            FastOp::Calculate(operation) => self.calculate(operation, None)?,
            FastOp::AddConstant(value) => self.calculate(Arithmetic::Add, Some(value))?,
            FastOp::CalculateWith(operation, value) => self.calculate(operation, Some(value))?,
            FastOp::AddSlot(slot) => {
                let sum = self.result(Arithmetic::Add, self.peek(0)?, self.slot(slot)?)?;
                self.replace(1, sum);
            }
            FastOp::LoadSum(slot, value) => {
                let sum = self.result(Arithmetic::Add, self.slot(slot)?, Item::Integer(value))?;
                self.push(sum)?;
            }
            FastOp::LoadResult(slot, operation, value) => {
                let result = self.result(operation, self.slot(slot)?, Item::Integer(value))?;
                self.push(result)?;
            }
            FastOp::LoadTotal(left, right) => {
                let sum = self.result(Arithmetic::Add, self.slot(left)?, self.slot(right)?)?;
                self.push(sum)?;
            }
            FastOp::Increase(slot, value) => {
                let sum = self.result(Arithmetic::Add, self.slot(slot)?, Item::Integer(value))?;
                *self.plain_slot(slot)? = sum;
            }
            FastOp::IncreaseAndLoad(slot, step) => {
                let step = Item::Integer(step.into());
                let sum = self.result(Arithmetic::Add, self.slot(slot)?, step)?;
                *self.cells.get_mut(self.height)? = sum;
                *self.plain_slot(slot)? = sum;
                self.height += 1;
            }
            FastOp::StoreSum(slot) => {
                let sum = self.result(Arithmetic::Add, self.peek(1)?, self.peek(0)?)?;
                *self.plain_slot(slot)? = sum;
                self.height -= 2;
            }
            FastOp::StoreResult(slot, operation, value) => {
                let result = self.result(operation, self.peek(0)?, Item::Integer(value))?;
                *self.plain_slot(slot)? = result;
                self.height -= 1;
            }
            FastOp::Sign => self.replace(1, self.sign(0)?),
            FastOp::PickSign(depth) => self.push(self.sign(depth.into())?)?,
            FastOp::Not => {
                let truth = self.truth(0)?;
                self.replace(1, (!truth).into());
            }
            FastOp::AtLeast(wanted) => {
                let count = u8::from(self.truth(0)?) + u8::from(self.truth(1)?);
                self.replace(2, (count >= wanted).into());
            }
            FastOp::Compare(test) => {
                let holds = self.compare(test, None)?;
                self.replace(2, holds.into());
            }
            FastOp::CompareWith(test, value) => {
                let holds = self.compare(test, Some(value))?;
                self.replace(1, holds.into());
            }
            FastOp::Jump(target) => return Some(Some(target)),
            FastOp::JumpIf(wanted, target) => {
                let truth = self.truth(0)?;
                self.pop_loosely(1);
                return Some((truth == wanted).then_some(target));
            }
            FastOp::Branch(test, target) => {
                let holds = self.compare(test, None)?;
                self.pop_loosely(2);
                return Some(holds.then_some(target));
            }
            FastOp::BranchWith(test, value, target) => {
                let holds = self.compare(test, Some(value))?;
                self.pop_loosely(1);
                return Some(holds.then_some(target));
            }
            FastOp::BranchOnSlot(slot, test, value, target) => {
                let holds = self.holds(test, self.slot(slot)?, Item::Integer(value))?;
                self.may_have_dropped = true;
                return Some(holds.then_some(target));
            }
            FastOp::BranchOnSlots(left, right, test, target) => {
                let holds = self.holds(test, self.slot(left)?, self.slot(right)?)?;
                self.may_have_dropped = true;
                return Some(holds.then_some(target));
            }
            FastOp::BranchOnTop(test, value, target) => {
                let holds = self.compare(test, Some(value))?;
                self.may_have_dropped = true;
                return Some(holds.then_some(target));
            }
            FastOp::IncreaseAndBranch(slot, step, test, value, target) => {
                let Item::Integer(counter) = self.plain_slot(slot)? else { return None };
                *counter = counter.checked_add(step.into())?;
                return Some(test.holds(value.cmp(counter).reverse()).then_some(target));
            }
            FastOp::Element(opcode) => match self.element() {
                Some(()) => self.may_have_dropped = true,
                None => self.apply::<2>(opcode, 0)?,
            },
            FastOp::Size(opcode) => match self.peek(0)? {
                holder @ (Item::Array(list) | Item::Struct(list)) => {
                    release::<S>(self.heap, holder)?;
                    self.replace(1, Item::Integer(self.heap.list(list).len() as i64));
                }
                _ => self.apply::<1>(opcode, 0)?,
            },
            FastOp::Append => {
                let [holder, item] = *self.top()?;
                append::<S>(self.heap, holder, item)?;
                self.height -= 2;
                self.hold(1);
            }
            FastOp::RemoveKey => {
                let [Item::Map(map), key] = *self.top()? else { return None };
                let was_there = remove_key::<S>(self.heap, map, key)?;
                self.height -= 2;
                *self.held -= if was_there { 2 } else { 0 };
            }
            FastOp::SetElement => self.set_element()?,
            FastOp::Unary(opcode, operand) => self.apply::<1>(opcode, operand)?,
            FastOp::Binary(opcode) => self.apply::<2>(opcode, 0)?,
            FastOp::Ternary(opcode) => self.apply::<3>(opcode, 0)?,
        }
        Some(None)
    }

    #[inline(always)]
    fn peek(&self, depth: usize) -> Option<Item> {
        self.cells.get(self.height.wrapping_sub(1 + depth)).copied()
    }

    #[inline(always)]
    fn top<const N: usize>(&mut self) -> Option<&mut [Item; N]> {
        self.cells.get_mut(..self.height)?.last_chunk_mut()
    }

    #[inline(always)]
    fn truth(&self, depth: usize) -> Option<bool> {
        match self.peek(depth)? {
            Item::True => Some(true),
            Item::False => Some(false),
            Item::Integer(value) => Some(value != 0),
            item if item.is_compound() => None,
            item => {
                cold_path();
                S::truth(self.heap, item).ok()
            }
        }
    }

    /// Replaces the top `count` items, which the caller has checked to exist, by `result`.
    #[inline(always)]
    fn replace(&mut self, count: usize, result: Item) {
        self.cells[self.height - count] = result;
        self.height -= count - 1;
    }

    #[inline(always)]
    fn pop_loosely(&mut self, count: usize) {
        self.height -= count;
        self.may_have_dropped = true;
    }

    #[inline(always)]
    fn slot(&self, Slot(space, index): Slot) -> Option<Item> {
        self.slots[space as usize].get(usize::from(index)).copied()
    }

    /// A slot that can be overwritten without changing any reference count.
    #[inline(always)]
    fn plain_slot(&mut self, Slot(space, index): Slot) -> Option<&mut Item> {
        self.slots[space as usize].get_mut(usize::from(index)).filter(|item| !item.is_compound())
    }

    #[inline(always)]
    fn sign(&self, depth: usize) -> Option<Item> {
        match self.peek(depth)? {
            Item::Integer(value) => Some(Item::Integer(value.signum())),
            item => {
                cold_path();
                sign_wide(self.heap, item)
            }
        }
    }

    /// Accounts for `count` items having moved from the stack into compounds.
    #[inline(always)]
    fn hold(&mut self, count: usize) {
        let cells = std::mem::take(&mut self.cells);
        let end = cells.len() - count;
        self.cells = &mut cells[..end];
        *self.held += count as isize;
    }

    /// Pushes an item that is not a compound.
    #[inline(always)]
    fn push(&mut self, item: Item) -> Option<()> {
        *self.cells.get_mut(self.height)? = item;
        self.height += 1;
        Some(())
    }

    /// Pushes another reference to an item that the machine already holds.
    #[inline(always)]
    fn push_again(&mut self, item: Item) -> Option<()> {
        let cell = self.cells.get_mut(self.height)?;
        acquire::<S>(self.heap, item)?;
        *cell = item;
        self.height += 1;
        Some(())
    }

    /// A binary op's operands: the top two items, or the top item and `constant`.
    #[inline(always)]
    fn operands(&self, constant: Option<i64>) -> Option<(Item, Item)> {
        match constant {
            Some(value) => Some((self.peek(0)?, Item::Integer(value))),
            None => Some((self.peek(1)?, self.peek(0)?)),
        }
    }

    #[inline(always)]
    fn calculate(&mut self, operation: Arithmetic, constant: Option<i64>) -> Option<()> {
        let (left, right) = self.operands(constant)?;
        let result = self.result(operation, left, right)?;
        self.replace(if constant.is_some() { 1 } else { 2 }, result);
        Some(())
    }

    #[inline(always)]
    fn result(&mut self, operation: Arithmetic, left: Item, right: Item) -> Option<Item> {
        match (left, right) {
            (Item::Integer(a), Item::Integer(b)) if let Some(result) = operation.small(a, b) => {
                Some(Item::Integer(result))
            }
            _ => {
                cold_path();
                calculate_wide(self.heap, operation, left, right)
            }
        }
    }

    #[inline(always)]
    fn compare(&self, test: Comparison, constant: Option<i64>) -> Option<bool> {
        let (left, right) = self.operands(constant)?;
        self.holds(test, left, right)
    }

    #[inline(always)]
    fn holds(&self, test: Comparison, left: Item, right: Item) -> Option<bool> {
        match (left, right) {
            (Item::Integer(a), Item::Integer(b)) => Some(test.holds(a.cmp(&b))),
            _ => {
                cold_path();
                compare_wide(self.heap, test, left, right)
            }
        }
    }

    #[inline(always)]
    fn element(&mut self) -> Option<()> {
        let [holder, key] = *self.top()?;
        let element = match (holder, key) {
            (Item::Array(list) | Item::Struct(list), Item::Integer(index)) => {
                *self.heap.list(list).get(usize::try_from(index).ok()?)?
            }
            (Item::Buffer(bytes) | Item::Bytes(bytes), Item::Integer(index))
                if S::INDEXES_BYTES =>
            {
                Item::Integer((*self.heap.bytes(bytes).get(usize::try_from(index).ok()?)?).into())
            }
            (Item::Map(map), _) => self.heap.map(map).value(S::find(self.heap, map, key)?.ok()?),
            _ => return None,
        };
        exchange::<S>(self.heap, holder, element)?;
        self.replace(2, element);
        Some(())
    }

    #[inline(always)]
    fn set_element(&mut self) -> Option<()> {
        let [holder, key, value] = *self.top()?;
        if let Item::Map(map) = holder {
            let is_new = set_value::<S>(self.heap, map, key, value)?;
            self.height -= 3;
            self.hold(if is_new { 2 } else { 0 });
            return Some(());
        }
        let Item::Integer(index) = key else { return None };
        let index = usize::try_from(index).ok()?;
        match (holder, value) {
            (Item::Buffer(bytes), Item::Integer(byte)) => {
                *self.heap.plain_bytes_mut(bytes)?.get_mut(index)? = byte.try_into().ok()?
            }
            (Item::Array(list) | Item::Struct(list), _)
                if !value.is_compound()
                    && !self.heap.plain_list_mut(list)?.get(index)?.is_compound() =>
            {
                release::<S>(self.heap, holder)?;
                self.heap.plain_list_mut(list)?[index] = value;
            }
            _ => return None,
        }
        self.height -= 3;
        Some(())
    }

    #[inline(always)]
    fn apply<const N: usize>(&mut self, opcode: u8, operand: u8) -> Option<()> {
        let inputs = self.cells.get(..self.height)?.last_chunk::<N>()?;
        let result = apply(self.rules, self.heap, [opcode, operand], inputs)?;
        self.replace(N, result);
        self.may_have_dropped = true;
        Some(())
    }
}
