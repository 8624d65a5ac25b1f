//! What the tuned path can do, and what it asks of a machine.

use pila_neo_format::{Dialect, Instruction};

use crate::{
    Fault, Handle, Heap, Item,
    integer::{Arithmetic, Comparison},
    map::Found,
};

/// A group of slots. On Legacy the only slot is the top of the alt stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Locals,
    Arguments,
    Statics,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(pub Space, pub u8);

/// A call, a return, or a way into or out of a `try` block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub opcode: u8,
    pub size: u8,
    pub price: u16,
    pub operand: i32,
}

/// One instruction, or a few that are fused. Targets are positions in the script.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    /// Left to stepping.
    Step,
    /// Left to the machine, which need not decode it again.
    Transfer(Transfer),
    Nothing,
    Push(Item),
    Load(Slot),
    LoadTwo(Slot, Slot),
    Store(Slot),
    /// `DUP` and a store.
    Copy(Slot),
    Pick(u8),
    /// `PICK`, whose depth is on the stack.
    PickAny,
    Drop,
    Nip,
    Swap,
    Tuck,
    Rotate,
    Reverse(u8),
    Add,
    Calculate(Arithmetic),
    AddConstant(i64),
    CalculateWith(Arithmetic, i64),
    /// Adds a slot to the top item.
    AddSlot(Slot),
    /// Pushes the sum of a slot and a constant.
    LoadSum(Slot, i64),
    LoadResult(Slot, Arithmetic, i64),
    Increase(Slot, i64),
    /// Pushes the sum of two slots.
    LoadTotal(Slot, Slot),
    StoreSum(Slot),
    StoreResult(Slot, Arithmetic, i64),
    IncreaseAndLoad(Slot, i32),
    Sign,
    /// Pushes the sign of the item at this depth.
    PickSign(u8),
    Not,
    /// `BOOLAND` and `BOOLOR`: true if at least so many of two items are.
    AtLeast(u8),
    Compare(Comparison),
    CompareWith(Comparison, i64),
    Jump(u32),
    /// Taken if the top item's truth is this.
    JumpIf(bool, u32),
    Branch(Comparison, u32),
    BranchWith(Comparison, i64, u32),
    BranchOnSlot(Slot, Comparison, i64, u32),
    BranchOnSlots(Slot, Slot, Comparison, u32),
    /// Leaves the item that it tests.
    BranchOnTop(Comparison, i64, u32),
    /// The end of a counting loop.
    IncreaseAndBranch(Slot, i32, Comparison, i64, u32),
    /// `PICKITEM`.
    Element(u8),
    Size(u8),
    /// `SETITEM`.
    SetElement,
    Append,
    /// `REMOVE`, from a map.
    RemoveKey,
    /// Opcodes that [`Semantics::apply`] knows, by their number of inputs. This one has an operand.
    Unary(u8, u8),
    Binary(u8),
    Ternary(u8),
}

impl Action {
    pub(super) fn leaves(&self) -> bool {
        matches!(self, Self::Step | Self::Transfer(_))
    }

    /// The one action that does `self` and then `next`.
    pub(super) fn fused(self, next: Self, heap: &Heap) -> Option<Self> {
        let constant = |item| heap.integer(item)?.to_i64();
        Some(match (self, next) {
            (Self::Push(item), Self::Add) => Self::AddConstant(constant(item)?),
            (Self::Push(item), Self::Calculate(Arithmetic::Sub)) => {
                Self::AddConstant(constant(item)?.checked_neg()?)
            }
            (Self::Push(item), Self::Calculate(operation)) => {
                Self::CalculateWith(operation, constant(item)?)
            }
            (Self::Push(item), Self::Compare(test)) => Self::CompareWith(test, constant(item)?),
            (Self::Push(item), Self::Branch(test, target)) => {
                Self::BranchWith(test, constant(item)?, target)
            }
            (Self::Compare(test), Self::JumpIf(truth, target)) => {
                Self::Branch(if truth { test } else { test.negated() }, target)
            }
            (Self::CompareWith(test, value), Self::JumpIf(truth, target)) => {
                Self::BranchWith(if truth { test } else { test.negated() }, value, target)
            }
            (Self::Not, Self::JumpIf(truth, target)) => Self::JumpIf(!truth, target),
            (Self::Sign, Self::CompareWith(test, value)) => {
                Self::CompareWith(test.of_sign(value), 0)
            }
            (Self::Sign, Self::BranchWith(test, value, target)) => {
                Self::BranchWith(test.of_sign(value), 0, target)
            }
            (Self::Pick(depth), Self::Sign) => Self::PickSign(depth),
            (Self::PickSign(0), Self::BranchWith(test, value, target)) => {
                Self::BranchOnTop(test.of_sign(value), 0, target)
            }
            (Self::Pick(0), Self::BranchWith(test, value, target)) => {
                Self::BranchOnTop(test, value, target)
            }
            (Self::Nothing, Self::Nothing) => Self::Nothing,
            (Self::Swap, Self::Pick(1)) => Self::Tuck,
            (Self::LoadTwo(left, right), Self::Add) => Self::LoadTotal(left, right),
            (Self::LoadTwo(left, right), Self::Branch(test, target)) => {
                Self::BranchOnSlots(left, right, test, target)
            }
            (Self::Add, Self::Store(slot)) => Self::StoreSum(slot),
            (Self::CalculateWith(operation, value), Self::Store(slot)) => {
                Self::StoreResult(slot, operation, value)
            }
            (Self::LoadSum(from, value), Self::Copy(to)) if from == to => {
                Self::IncreaseAndLoad(to, value.try_into().ok()?)
            }
            (Self::IncreaseAndLoad(slot, step), Self::BranchWith(test, value, target)) => {
                Self::IncreaseAndBranch(slot, step, test, value, target)
            }
            (Self::Push(item), Self::PickAny) => Self::Pick(constant(item)?.try_into().ok()?),
            (Self::Pick(0), Self::Store(slot)) => Self::Copy(slot),
            (Self::Load(first), Self::Load(second)) => Self::LoadTwo(first, second),
            (Self::Load(slot), Self::Add) => Self::AddSlot(slot),
            (Self::Load(slot), Self::AddConstant(value)) => Self::LoadSum(slot, value),
            (Self::Load(slot), Self::CalculateWith(operation, value)) => {
                Self::LoadResult(slot, operation, value)
            }
            (Self::LoadSum(from, value), Self::Store(to)) if from == to => {
                Self::Increase(to, value)
            }
            (Self::Load(slot), Self::BranchWith(test, value, target)) => {
                Self::BranchOnSlot(slot, test, value, target)
            }
            _ => return None,
        })
    }

    /// A push of `bytes`. Long ones are left to stepping: a script can be entered at any byte, and
    /// so hold as many long pushes as it has bytes.
    pub(crate) fn push_bytes(bytes: &[u8], heap: &mut Heap) -> Self {
        if bytes.len() > 128 { Self::Step } else { Self::constant(heap.new_bytes(bytes), heap) }
    }

    pub(crate) fn constant(item: Item, heap: &mut Heap) -> Self {
        heap.keep(item);
        Self::Push(item)
    }
}

/// How a machine's instructions become actions.
pub(crate) trait Lowering {
    const DIALECT: Dialect;

    fn lower(&self, instruction: &Instruction<'_>, script: &[u8], heap: &mut Heap) -> Action;

    /// In the meter's units.
    fn fee(&self, instruction: &Instruction<'_>) -> u64;
}

/// The parts of a machine's meaning that actions share with stepping.
pub(crate) trait Semantics {
    /// Each compound has a count of its references, which must not reach zero here.
    const COUNTS_REFERENCES: bool;
    /// `PICKITEM` takes bytes.
    const INDEXES_BYTES: bool;

    fn truth(heap: &Heap, item: Item) -> Result<bool, Fault>;

    /// Where `key` is in `map`, if the tuned path may use that.
    fn find(heap: &Heap, map: Handle, key: Item) -> Option<Found>;

    /// The result of an opcode that changes nothing. `inputs` are bottom first.
    fn apply(&self, heap: &mut Heap, opcode: u8, operand: u8, inputs: &[Item]) -> Option<Item>;
}
