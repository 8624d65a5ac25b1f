//! The fast path's ops, the rules that fuse them into superinstructions, and the traits that each
//! machine implements for it.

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

/// A decoded control instruction: a call, a return, `INITSLOT`, or the start or end of a `try`
/// block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ControlOp {
    pub opcode: u8,
    pub size: u8,
    pub price: u16,
    pub operand: i32,
}

/// One instruction, or a superinstruction fused from several. Jump targets are positions in the
/// script.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FastOp {
    /// Exits to the stepper.
    Step,
    /// Exits to the machine with a control instruction, which it need not decode again.
    Control(ControlOp),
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
    /// `BOOLAND` and `BOOLOR`: true if at least this many of the top two items are true.
    AtLeast(u8),
    Compare(Comparison),
    CompareWith(Comparison, i64),
    Jump(u32),
    /// Jumps if the top item's truth value equals the first field.
    JumpIf(bool, u32),
    Branch(Comparison, u32),
    BranchWith(Comparison, i64, u32),
    BranchOnSlot(Slot, Comparison, i64, u32),
    BranchOnSlots(Slot, Slot, Comparison, u32),
    /// Compares the top item with a constant and branches, without popping the item.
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
    /// Opcodes that [`Semantics::apply`] computes, by their number of inputs. `Unary` also has an
    /// operand.
    Unary(u8, u8),
    Binary(u8),
    Ternary(u8),
}

impl FastOp {
    pub(super) fn exits_fast_path(&self) -> bool {
        matches!(self, Self::Step | Self::Control(_))
    }

    /// The superinstruction for `self` followed by `next`, if there is one.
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

    /// A push of `bytes`. Long pushes are left to the stepper: a script can be entered at any byte,
    /// so it can contain as many long pushes as it has bytes, and each would keep a copy.
    pub(crate) fn push_bytes(bytes: &[u8], heap: &mut Heap) -> Self {
        if bytes.len() > 128 { Self::Step } else { Self::constant(heap.new_bytes(bytes), heap) }
    }

    pub(crate) fn constant(item: Item, heap: &mut Heap) -> Self {
        heap.keep(item);
        Self::Push(item)
    }
}

/// Lowers a machine's instructions to the fast path's ops.
pub(crate) trait Lowering {
    const DIALECT: Dialect;

    fn lower(&self, instruction: &Instruction<'_>, script: &[u8], heap: &mut Heap) -> FastOp;

    /// The instruction's fee, in the meter's units.
    fn fee(&self, instruction: &Instruction<'_>) -> u64;
}

/// The parts of a machine's semantics that the fast path shares with its stepper.
pub(crate) trait Semantics {
    /// Whether compounds have reference counts. If so, the fast path must not take one to zero.
    const COUNTS_REFERENCES: bool;
    /// Whether `PICKITEM` can index a byte string.
    const INDEXES_BYTES: bool;

    fn truth(heap: &Heap, item: Item) -> Result<bool, Fault>;

    /// Looks `key` up in `map`, or returns `None` to leave the lookup to the stepper.
    fn find(heap: &Heap, map: Handle, key: Item) -> Option<Found>;

    /// The result of an opcode that has no side effects. `inputs` are bottom first.
    fn apply(&self, heap: &mut Heap, opcode: u8, operand: u8, inputs: &[Item]) -> Option<Item>;
}
