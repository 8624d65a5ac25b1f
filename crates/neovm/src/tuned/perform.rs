//! What each action does, when all is ordinary.

use super::{Action, Semantics, Slot};
use crate::{
    Handle, Heap, Item,
    integer::{Arithmetic, Comparison},
};

pub(super) struct Run<'a, 'b, S> {
    pub rules: &'a S,
    pub heap: &'a mut Heap,
    /// Its end is the limit on items, so one check finds both that and an underflow.
    pub cells: &'a mut [Item],
    pub height: usize,
    pub slots: &'a mut [&'b mut [Item]; 3],
    pub may_have_dropped: bool,
}

impl<S: Semantics> Run<'_, '_, S> {
    /// `None`, with nothing changed, if the action is to be stepped; else any target to jump to.
    #[inline(always)]
    pub(super) fn perform(&mut self, action: &Action) -> Option<Option<u32>> {
        match *action {
            Action::Step | Action::Transfer(_) => return None,
            Action::Nothing => {}
            Action::Push(item) => self.push(item)?,
            Action::Load(slot) => self.push_again(self.slot(slot)?)?,
            Action::LoadTwo(first, second) => {
                let items = [self.slot(first)?, self.slot(second)?];
                *self.cells.get_mut(self.height..)?.first_chunk_mut()? = items;
                acquire::<S>(self.heap, items[0])?;
                if acquire::<S>(self.heap, items[1]).is_none() {
                    return release::<S>(self.heap, items[0]).and(None);
                }
                self.height += 2;
            }
            Action::Pick(depth) => self.push_again(self.peek(depth.into())?)?,
            Action::PickAny => {
                let Item::Integer(depth) = self.peek(0)? else { return None };
                let item = self.peek(usize::from(u16::try_from(depth).ok()?) + 1)?;
                acquire::<S>(self.heap, item)?;
                self.replace(1, item);
            }
            Action::Store(Slot(space, index)) => {
                let item = self.peek(0)?;
                let slot = self.slots[space as usize].get_mut(usize::from(index))?;
                // Stepping would drop the item's reference and take it again.
                if item.is_compound() && (*self.heap.tally(item)? < 2 || slot.is_compound()) {
                    return None;
                }
                release::<S>(self.heap, *slot)?;
                *slot = item;
                self.height -= 1;
            }
            Action::Copy(Slot(space, index)) => {
                let item = self.peek(0)?;
                let slot = self.slots[space as usize].get_mut(usize::from(index))?;
                if item.is_compound() || slot.is_compound() {
                    return None;
                }
                *slot = item;
            }
            Action::Drop => {
                release::<S>(self.heap, self.peek(0)?)?;
                self.pop_loosely(1);
            }
            Action::Nip => {
                let [under, top] = *self.top()?;
                release::<S>(self.heap, under)?;
                self.replace(2, top);
                self.may_have_dropped = true;
            }
            Action::Swap => self.top::<2>()?.swap(0, 1),
            Action::Rotate => {
                let items = self.top()?;
                let [a, b, c] = *items;
                *items = [b, c, a];
            }
            Action::Reverse(count) => {
                self.cells.get_mut(self.height.checked_sub(count.into())?..self.height)?.reverse()
            }
            Action::Add => self.calculate(Arithmetic::Add, None)?,
            Action::Calculate(operation) => self.calculate(operation, None)?,
            Action::AddConstant(value) => self.calculate(Arithmetic::Add, Some(value))?,
            Action::CalculateWith(operation, value) => self.calculate(operation, Some(value))?,
            Action::AddSlot(slot) => {
                let sum = self.result(Arithmetic::Add, self.peek(0)?, self.slot(slot)?)?;
                self.replace(1, sum);
            }
            Action::LoadSum(slot, value) => {
                let sum = self.result(Arithmetic::Add, self.slot(slot)?, Item::Integer(value))?;
                self.push(sum)?;
            }
            Action::LoadResult(slot, operation, value) => {
                let result = self.result(operation, self.slot(slot)?, Item::Integer(value))?;
                self.push(result)?;
            }
            Action::Increase(slot @ Slot(space, index), value) => {
                let sum = self.result(Arithmetic::Add, self.slot(slot)?, Item::Integer(value))?;
                self.slots[space as usize][usize::from(index)] = sum;
            }
            Action::Sign => {
                let sign = match self.peek(0)? {
                    Item::Integer(value) => value.signum(),
                    item => {
                        i64::from(compare_wide(self.heap, Comparison::GT, item, Item::False)?)
                            - i64::from(compare_wide(self.heap, Comparison::LT, item, Item::False)?)
                    }
                };
                self.replace(1, Item::Integer(sign));
            }
            Action::Not => {
                let truth = self.truth(0)?;
                self.replace(1, (!truth).into());
            }
            Action::AtLeast(wanted) => {
                let count = u8::from(self.truth(0)?) + u8::from(self.truth(1)?);
                self.replace(2, (count >= wanted).into());
            }
            Action::Compare(test) => {
                let holds = self.compare(test, None)?;
                self.replace(2, holds.into());
            }
            Action::CompareWith(test, value) => {
                let holds = self.compare(test, Some(value))?;
                self.replace(1, holds.into());
            }
            Action::Jump(target) => return Some(Some(target)),
            Action::JumpIf(wanted, target) => {
                let truth = self.truth(0)?;
                self.pop_loosely(1);
                return Some((truth == wanted).then_some(target));
            }
            Action::Branch(test, target) => {
                let holds = self.compare(test, None)?;
                self.pop_loosely(2);
                return Some(holds.then_some(target));
            }
            Action::BranchWith(test, value, target) => {
                let holds = self.compare(test, Some(value))?;
                self.pop_loosely(1);
                return Some(holds.then_some(target));
            }
            Action::BranchOnSlot(slot, test, value, target) => {
                let holds = self.holds(test, self.slot(slot)?, Item::Integer(value))?;
                self.may_have_dropped = true;
                return Some(holds.then_some(target));
            }
            Action::Element(opcode) => match self.element() {
                Some(()) => self.may_have_dropped = true,
                None => self.apply::<2>(opcode, 0)?,
            },
            Action::Size(opcode) => match self.peek(0)? {
                holder @ (Item::Array(list) | Item::Struct(list)) => {
                    release::<S>(self.heap, holder)?;
                    self.replace(1, Item::Integer(self.heap.list(list).len() as i64));
                }
                _ => self.apply::<1>(opcode, 0)?,
            },
            Action::SetElement => self.set_element()?,
            Action::Unary(opcode, operand) => self.apply::<1>(opcode, operand)?,
            Action::Binary(opcode) => self.apply::<2>(opcode, 0)?,
            Action::Ternary(opcode) => self.apply::<3>(opcode, 0)?,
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
            item => S::truth(self.heap, item).ok(),
        }
    }

    /// The stack has so many items.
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

    /// `item` is no compound.
    #[inline(always)]
    fn push(&mut self, item: Item) -> Option<()> {
        *self.cells.get_mut(self.height)? = item;
        self.height += 1;
        Some(())
    }

    /// Pushes an item that the machine holds already.
    #[inline(always)]
    fn push_again(&mut self, item: Item) -> Option<()> {
        let cell = self.cells.get_mut(self.height)?;
        acquire::<S>(self.heap, item)?;
        *cell = item;
        self.height += 1;
        Some(())
    }

    /// The two operands: from the stack, or from the stack and the action.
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
            _ => calculate_wide(self.heap, operation, left, right),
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
            _ => compare_wide(self.heap, test, left, right),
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
            (Item::Map(map), _) => self.heap.map(map).value(S::find(self.heap, map, key)?),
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
            replace_value::<S>(self.heap, map, key, value)?;
            self.height -= 3;
            return Some(());
        }
        let Item::Integer(index) = key else { return None };
        let index = usize::try_from(index).ok()?;
        match (holder, value) {
            (Item::Buffer(bytes), Item::Integer(byte)) => {
                *self.heap.bytes_mut(bytes).get_mut(index)? = byte.try_into().ok()?
            }
            (Item::Array(list) | Item::Struct(list), _)
                if !value.is_compound() && !self.heap.list(list).get(index)?.is_compound() =>
            {
                release::<S>(self.heap, holder)?;
                self.heap.list_mut(list)[index] = value;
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

/// Counts one more reference, unless it would be a compound's first.
#[inline(always)]
fn acquire<S: Semantics>(heap: &mut Heap, item: Item) -> Option<()> {
    if S::COUNTS_REFERENCES && item.is_compound() {
        *heap.tally(item).filter(|count| **count > 0)? += 1;
    }
    Some(())
}

/// Counts one reference less, unless it would be a compound's last.
#[inline(always)]
fn release<S: Semantics>(heap: &mut Heap, item: Item) -> Option<()> {
    if S::COUNTS_REFERENCES && item.is_compound() {
        *heap.tally(item).filter(|count| **count > 1)? -= 1;
    }
    Some(())
}

/// Both, or neither.
#[inline(always)]
fn exchange<S: Semantics>(heap: &mut Heap, old: Item, new: Item) -> Option<()> {
    if S::COUNTS_REFERENCES && new.is_compound() && *heap.tally(new)? == 0 {
        return None;
    }
    release::<S>(heap, old)?;
    acquire::<S>(heap, new)
}

#[inline(never)]
fn replace_value<S: Semantics>(heap: &mut Heap, map: Handle, key: Item, value: Item) -> Option<()> {
    let at = S::find(heap, map, key)?;
    if value.is_compound() || heap.map(map).value(at).is_compound() {
        return None;
    }
    release::<S>(heap, Item::Map(map))?;
    heap.map_mut(map).set(Ok(at), key, value, false).map(drop)
}

#[inline(never)]
fn calculate_wide(heap: &mut Heap, operation: Arithmetic, left: Item, right: Item) -> Option<Item> {
    let (left, right) =
        (heap.integer(left)?, heap.integer(right).filter(|_| !heap.wants_collection())?);
    heap.calculate(operation, left, right).ok()
}

#[inline(never)]
fn compare_wide(heap: &Heap, test: Comparison, left: Item, right: Item) -> Option<bool> {
    Some(test.holds(heap.integer(left)?.cmp(&heap.integer(right)?)))
}

/// Only the first input may be a compound.
#[inline(never)]
fn apply<S: Semantics, const N: usize>(
    rules: &S,
    heap: &mut Heap,
    [opcode, operand]: [u8; 2],
    inputs: &[Item; N],
) -> Option<Item> {
    let (&first, rest) = inputs.split_first()?;
    if heap.wants_collection() || rest.iter().any(|item| item.is_compound()) {
        return None;
    }
    let result = rules.apply(heap, opcode, operand, inputs)?;
    exchange::<S>(heap, first, result).map(|()| result)
}
