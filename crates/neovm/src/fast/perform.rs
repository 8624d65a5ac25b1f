//! The common case of each op.

use super::{
    FastOp, Frame, Shuffle, Slot, Window, compounds,
    window::{reverse, rotate, swap},
};
use crate::{
    Item,
    integer::{Arithmetic, Comparison},
};

/// The instructions in a superinstruction may push this many items temporarily, and those must fit
/// the item limit too.
const TRANSIENT_ITEMS: isize = 8;

/// A deeper shuffle is left to the stepper, which moves many items at once.
const MAX_SHUFFLE_DEPTH: usize = 32;

/// Where execution goes after an op.
pub(crate) enum Flow {
    Next,
    /// To a position that is always the same for this op.
    Jump(u32),
    /// To a position that may differ each time.
    GoTo(u32),
}

pub(crate) struct Run<'a, 'b, F> {
    pub frame: &'b mut F,
    pub stack: Window<'a>,
    pub(super) constants: &'b [Item],
}

/// Whether the stack may have this height once `held` more items are in compounds or slots.
#[inline(always)]
pub(super) fn fits<'a>(frame: &impl Frame<'a>, height: usize, held: usize) -> bool {
    (height + held) as isize <= frame.max_height() - TRANSIENT_ITEMS
}

impl<'a, F: Frame<'a>> Run<'a, '_, F> {
    /// Makes the stack's cells end where the item limit is now. Returns `None` if the stack is
    /// already higher.
    #[inline(always)]
    pub(super) fn fit(&mut self) -> Option<()> {
        self.refit();
        (self.stack.height <= self.stack.cells.len()).then_some(())
    }

    /// [`Self::fit`] after an op that has checked that the stack still fits.
    #[inline(always)]
    pub(crate) fn refit(&mut self) {
        let cells = self.frame.stack();
        let end = (self.frame.max_height() - TRANSIENT_ITEMS).max(0) as usize;
        self.stack.cells = &cells[..cells.len().min(end)];
    }

    /// Whether the item count may rise by `count`.
    #[inline(always)]
    pub(crate) fn has_room(&self, count: usize) -> bool {
        fits(self.frame, self.stack.height, count)
    }

    /// Runs an op. Returns `None`, with nothing changed, if it needs the stepper.
    #[inline(always)]
    pub(super) fn perform(&mut self, op: &FastOp) -> Option<Flow> {
        use FastOp::*;
        let int = Item::Integer;
        match *op {
            Step => return None,
            Nothing => {}
            PushInteger(value) => self.stack.push(int(value))?,
            PushBoolean(truth) => self.stack.push(truth.into())?,
            PushNull => self.stack.push(Item::Null)?,
            PushConstant(number) | PushNumber(number, _) => {
                let item = *self.constants.get(number as usize)?;
                self.stack.push(Some(item).filter(|item| !matches!(item, Item::Null))?)?;
            }

            Load(slot) => {
                let item = self.frame.slot(slot)?;
                self.push_again(item)?;
            }
            LoadTwo(first, second) => {
                let (first, second) = (self.frame.slot(first)?, self.frame.slot(second)?);
                self.push_two_again(first, second)?;
            }
            Store(slot) => {
                self.frame.store(slot, self.stack.peek(0)?)?;
                self.stack.height -= 1;
            }
            Copy(slot) => {
                let item = self.stack.peek(0)?;
                self.frame.acquire(item)?;
                if self.frame.store(slot, item).is_none() {
                    return self.frame.release(item).and(None);
                }
            }

            Depth => self.stack.push(int(self.stack.height as i64))?,
            Drop => {
                self.frame.release(self.stack.peek(0)?)?;
                self.pop_loosely(1);
            }
            DropTwo => {
                let (under, top) = (self.stack.peek(1)?, self.stack.peek(0)?);
                self.frame.is_counted(top).then_some(())?;
                // Releasing one compound could take the other's count to zero.
                if under.is_compound() && top.is_compound() && !self.frame.is_shared(under) {
                    return None;
                }
                self.frame.release(under)?;
                self.frame.release(top);
                self.pop_loosely(2);
            }
            Nip => {
                let (under, top) = (self.stack.cell(1)?, self.stack.peek(0)?);
                self.frame.release(under.get())?;
                under.set(top);
                self.pop_loosely(1);
            }
            Swap => swap(self.stack.cell(1)?, self.stack.cell(0)?),
            Tuck => {
                let (under, top) = (self.stack.cell(1)?, self.stack.cell(0)?);
                self.push_again(top.get())?;
                swap(under, top);
            }
            Rotate => {
                let cells = [self.stack.cell(2)?, self.stack.cell(1)?, self.stack.cell(0)?];
                let (a, b, c) = (cells[0].get(), cells[1].get(), cells[2].get());
                cells[0].set(b);
                cells[1].set(c);
                cells[2].set(a);
            }
            Pick(depth) => self.push_again(self.stack.peek(depth.into())?)?,
            PickTwo(first, second) => {
                let second = self.stack.peek(usize::from(second) - 1)?;
                self.push_two_again(self.stack.peek(first.into())?, second)?;
            }
            Reverse(count) => reverse(self.stack.top(count.into())?),
            ShuffleBy(shuffle, depth) => self.shuffle(shuffle, depth.into())?,
            Shuffle(shuffle) => {
                let depth = self.count(self.stack.peek(0)?)?;
                self.stack.height -= 1;
                if self.shuffle(shuffle, depth).is_none() {
                    self.stack.height += 1;
                    return None;
                }
            }

            Add => self.calculate(Arithmetic::Add)?,
            Calculate(operation) => self.calculate(operation)?,
            AddConstant(value) => self.calculate_with(Arithmetic::Add, int(value))?,
            CalculateWith(operation, value) => self.calculate_with(operation, int(value))?,
            AddSlot(slot) => {
                let right = self.frame.slot(slot)?;
                self.calculate_with(Arithmetic::Add, right)?;
            }
            CalculateSlot(operation, slot) => {
                let right = self.frame.slot(slot)?;
                self.calculate_with(operation, right)?;
            }
            CalculatePick(operation, depth) => {
                self.calculate_with(operation, self.stack.peek(depth.into())?)?
            }
            LoadSum(slot, value) => {
                let sum = self.slot_result(slot, Arithmetic::Add, int(value))?;
                self.stack.push(sum)?;
            }
            LoadResult(slot, operation, value) => {
                let result = self.slot_result(slot, operation, int(value))?;
                self.stack.push(result)?;
            }
            PickResult(depth, operation, value) => {
                let result = self.result(operation, self.stack.peek(depth.into())?, int(value))?;
                self.stack.push(result)?;
            }
            LoadTotal(left, right) => {
                let right = self.frame.slot(right)?;
                let sum = self.slot_result(left, Arithmetic::Add, right)?;
                self.stack.push(sum)?;
            }
            Increase(slot, value) => {
                let sum = self.slot_result(slot, Arithmetic::Add, int(value))?;
                self.frame.store(slot, sum)?;
            }
            IncreaseAndLoad(slot, step) => {
                let sum = self.slot_result(slot, Arithmetic::Add, int(step.into()))?;
                self.stack.next()?.set(sum);
                self.frame.store(slot, sum)?;
                self.stack.height += 1;
            }
            StoreSum(slot) => {
                let sum = self.result(Arithmetic::Add, self.stack.peek(1)?, self.stack.peek(0)?)?;
                self.frame.store(slot, sum)?;
                self.stack.height -= 2;
            }
            StoreResult(slot, operation, value) => {
                let result = self.result(operation, self.stack.peek(0)?, int(value))?;
                self.frame.store(slot, result)?;
                self.stack.height -= 1;
            }
            Wrap(least, mask) => self.wrap(least.into(), mask)?,
            Abs => {
                let sign = self.sign(self.stack.peek(0)?)?;
                self.calculate_with(Arithmetic::Mul, int(sign))?;
            }
            Sign => self.stack.replace(1, int(self.sign(self.stack.peek(0)?)?)),
            PickSign(depth) => self.stack.push(int(self.sign(self.stack.peek(depth.into())?)?))?,
            Within => {
                let value = self.stack.peek(2)?;
                let is_within = self.holds(Comparison::GE, value, self.stack.peek(1)?)?
                    & self.holds(Comparison::LT, value, self.stack.peek(0)?)?;
                self.stack.replace(3, is_within.into());
            }

            Not => {
                self.stack.replace(1, (!self.truth(self.stack.peek(0)?)?).into());
                self.frame.note_estimate();
            }
            AtLeast(wanted) => {
                let count = u8::from(self.truth(self.stack.peek(1)?)?)
                    + u8::from(self.truth(self.stack.peek(0)?)?);
                self.stack.replace(2, (count >= wanted).into());
                self.frame.note_estimate();
            }
            Compare(test) => {
                let holds = self.holds(test, self.stack.peek(1)?, self.stack.peek(0)?)?;
                self.stack.replace(2, holds.into());
            }
            CompareWith(test, value) => {
                self.stack.replace(1, self.holds(test, self.stack.peek(0)?, int(value))?.into());
            }
            Equal(opcode, when_equal) => {
                let result = self.equal(opcode, when_equal)?;
                self.stack.replace(2, result.into());
            }
            HasType(types) => {
                let item = self.stack.peek(0)?;
                self.frame.release(item)?;
                self.stack.replace(1, types.has(item).into());
            }
            Assert => {
                self.truth(self.stack.peek(0)?)?.then_some(())?;
                self.pop_loosely(1);
            }

            Jump(target) => return Some(Flow::Jump(target)),
            JumpIf(wanted, target) => {
                let truth = self.truth(self.stack.peek(0)?)?;
                return self.branch(truth == wanted, 1, target);
            }
            Branch(test, target) => {
                let holds = self.holds(test, self.stack.peek(1)?, self.stack.peek(0)?)?;
                return self.branch(holds, 2, target);
            }
            BranchWith(test, target, value) => {
                return self.branch(self.holds(test, self.stack.peek(0)?, int(value))?, 1, target);
            }
            BranchOnSlot(slot, test, target, value) => {
                let left = self.frame.slot(slot)?;
                return self.branch(self.holds(test, left, int(value))?, 0, target);
            }
            BranchOnSlots(left, right, test, target) => {
                let (left, right) = (self.frame.slot(left)?, self.frame.slot(right)?);
                return self.branch(self.holds(test, left, right)?, 0, target);
            }
            BranchOnPick(depth, test, target) => {
                let holds =
                    self.holds(test, self.stack.peek(0)?, self.stack.peek(depth.into())?)?;
                return self.branch(holds, 1, target);
            }
            BranchOnEqual(opcode, when_equal, wanted, target) => {
                let result = self.equal(opcode, when_equal)?;
                return self.branch(result == wanted, 2, target);
            }
            BranchOnTop(test, target, value) => {
                return self.branch(self.holds(test, self.stack.peek(0)?, int(value))?, 0, target);
            }
            BranchOnSize(test, target, value) => {
                let size = self.size(self.stack.peek(0)?)?;
                return self.branch(test.holds(size.cmp(&value)), 0, target);
            }
            BranchOnType(types, target) => {
                let item = self.stack.peek(0).filter(|&item| self.frame.is_counted(item))?;
                return self.branch(types.has(item), 0, target);
            }
            BranchOnSlotType(slot, types, target) => {
                let item = self.frame.slot(slot).filter(|&item| self.frame.is_counted(item))?;
                return self.branch(types.has(item), 0, target);
            }
            IncreaseAndBranch(slot, test, target, step, bound) => {
                let Item::Integer(counter) = self.frame.slot(slot)? else { return None };
                let counter = counter.checked_add(step.into())?;
                self.frame.store(slot, int(counter))?;
                return self.branch(test.holds(counter.cmp(&bound.into())), 0, target);
            }

            NewEmpty(opcode) => self.new_compound(opcode, 0, false)?,
            NewFilled(opcode, operand) => self.new_compound(opcode, operand, true)?,
            Pack(kind) => self.pack(kind, self.count(self.stack.peek(0)?)?, 1)?,
            PackOf(kind, len) => self.pack(kind, len.into(), 0)?,
            Unpack => self.unpack()?,
            Keys => self.list_contents(true)?,
            Values => self.list_contents(false)?,
            Size => {
                let item = self.stack.peek(0)?;
                let size = self.size(item)?;
                self.frame.release(item);
                self.stack.replace(1, int(size));
            }
            LoadSize(slot) => {
                let item = self.frame.slot(slot)?;
                let size = self.size(item)?;
                self.stack.push(int(size))?;
            }
            PickSize(depth) => {
                let size = self.size(self.stack.peek(depth.into())?)?;
                self.stack.push(int(size))?;
            }
            PickElement(depth) => self.replace_by_element(self.stack.peek(depth.into())?, 1)?,
            Element => self.replace_by_element(self.stack.peek(0)?, 2)?,
            Field(index) => self.replace_by_element(int(index), 1)?,
            LoadField(slot, index) => self.load_element(slot, int(index))?,
            LoadElement(slot, key) => {
                let key = self.frame.slot(key)?;
                self.load_element(slot, key)?;
            }
            SetElement => self.set_element()?,
            Append => self.append()?,

            Unary(opcode, operand) => self.apply::<1>(opcode, operand)?,
            Binary(opcode) => self.apply::<2>(opcode, 0)?,
            Ternary(opcode) => self.apply::<3>(opcode, 0)?,

            // With an arm for each, the machine's own match folds away, and dispatch is one jump.
            Call(target, end) => return F::perform(self, Call(target, end)),
            Return => return F::perform(self, Return),
            PushPointer(position) => return F::perform(self, PushPointer(position)),
            CallPointer(end) => return F::perform(self, CallPointer(end)),
            InitSlots(locals, arguments) => return F::perform(self, InitSlots(locals, arguments)),
            Try(at, catch, finally) => return F::perform(self, Try(at, catch, finally)),
            EndTry(target) => return F::perform(self, EndTry(target)),
            EndFinally => return F::perform(self, EndFinally),
            AssertWithMessage => return F::perform(self, AssertWithMessage),
            Remove => return F::perform(self, Remove),
            Throw => return F::perform(self, Throw),
            PackMap => return F::perform(self, PackMap),
            PopElement => return F::perform(self, PopElement),
            ReverseElements => return F::perform(self, ReverseElements),
            ClearElements => return F::perform(self, ClearElements),
            CopyMemory => return F::perform(self, CopyMemory),
            CallIsolated(results, arguments, target, end) => {
                return F::perform(self, CallIsolated(results, arguments, target, end));
            }
            ToAlt => return F::perform(self, ToAlt),
            FromAlt => return F::perform(self, FromAlt),
            PeekAlt => return F::perform(self, PeekAlt),
        }
        Some(Flow::Next)
    }

    /// Pops `count` items that have been released, or need not be.
    #[inline(always)]
    fn pop_loosely(&mut self, count: usize) {
        self.stack.height -= count;
        self.frame.note_estimate();
    }

    #[inline(always)]
    fn branch(&mut self, is_taken: bool, popped: usize, target: u32) -> Option<Flow> {
        self.pop_loosely(popped);
        Some(if is_taken { Flow::Jump(target) } else { Flow::Next })
    }

    #[inline(always)]
    fn slot_result(&mut self, slot: Slot, operation: Arithmetic, right: Item) -> Option<Item> {
        let left = self.frame.slot(slot)?;
        self.result(operation, left, right)
    }

    /// Pushes another reference to an item that the machine already holds.
    #[inline(always)]
    pub(crate) fn push_again(&mut self, item: Item) -> Option<()> {
        let cell = self.stack.next()?;
        self.frame.acquire(item)?;
        cell.set(item);
        self.stack.height += 1;
        Some(())
    }

    #[inline(always)]
    fn push_two_again(&mut self, first: Item, second: Item) -> Option<()> {
        let cells = (self.stack.next()?, self.stack.cells.get(self.stack.height + 1)?);
        self.frame.acquire(first)?;
        if self.frame.acquire(second).is_none() {
            return self.frame.release(first).and(None);
        }
        cells.0.set(first);
        cells.1.set(second);
        self.stack.height += 2;
        Some(())
    }

    #[inline(always)]
    fn shuffle(&mut self, shuffle: Shuffle, depth: usize) -> Option<()> {
        match shuffle {
            Shuffle::Pick => self.push_again(self.stack.peek(depth)?)?,
            Shuffle::Exchange => swap(self.stack.cell(depth)?, self.stack.cell(0)?),
            _ if depth > MAX_SHUFFLE_DEPTH => return None,
            Shuffle::Roll => rotate(self.stack.top(depth + 1)?),
            Shuffle::Reverse => reverse(self.stack.top(depth)?),
            Shuffle::Remove => {
                let cells = self.stack.top(depth + 1)?;
                self.frame.release(cells[0].get())?;
                rotate(cells);
                self.pop_loosely(1);
            }
            Shuffle::Insert => {
                let cells = self.stack.top(depth)?;
                let mut moved = cells.last()?.get();
                self.push_again(moved)?;
                cells.iter().for_each(|cell| moved = cell.replace(moved));
            }
        }
        Some(())
    }

    /// The result of `EQUAL` or `NOTEQUAL` on the top two items, which this releases.
    #[inline(always)]
    fn equal(&mut self, opcode: u8, when_equal: bool) -> Option<bool> {
        let inputs = self.stack.top(2)?.first_chunk::<2>()?;
        let (left, right) = (inputs[0].get(), inputs[1].get());
        let are_equal = match (left, right) {
            (Item::Integer(left), Item::Integer(right)) => left == right,
            (Item::Array(_) | Item::Map(_), Item::Array(_) | Item::Map(_))
                if self.frame.is_shared(left) && self.frame.is_counted(right) =>
            {
                self.frame.release(left);
                self.frame.release(right);
                left == right
            }
            _ => return Some(compounds::apply(self.frame, opcode, 0, inputs)? == Item::True),
        };
        self.frame.note_estimate();
        Some(are_equal == when_equal)
    }

    #[inline(always)]
    fn apply<const N: usize>(&mut self, opcode: u8, operand: u8) -> Option<()> {
        let inputs = self.stack.top(N)?.first_chunk::<N>()?;
        let result = compounds::apply(self.frame, opcode, operand, inputs)?;
        self.stack.replace(N, result);
        Some(())
    }
}
