//! The fast path's ops.

use crate::{
    Handle, Item,
    integer::{Arithmetic, Comparison},
    item::Types,
};

/// Longer pushes are left to the stepper. A script can be entered at any byte, so it can contain as
/// many long pushes as it has bytes, and a run would keep a copy of each.
pub(crate) const MAX_CONSTANT_SIZE: usize = 128;

/// A group of slots. On Legacy, the locals are the elements of the array on top of the alt stack,
/// which is where compilers keep them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Locals,
    Arguments,
    Statics,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(pub Space, pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ListKind {
    Array,
    Struct,
}

impl ListKind {
    #[inline(always)]
    pub(crate) fn item(self, list: Handle) -> Item {
        match self {
            Self::Array => Item::Array(list),
            Self::Struct => Item::Struct(list),
        }
    }
}

/// An instruction that rearranges the stack down to a depth that it pops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shuffle {
    Pick,
    Roll,
    Reverse,
    /// `XSWAP`.
    Exchange,
    /// `XDROP`.
    Remove,
    /// `XTUCK`.
    Insert,
}

/// One instruction, or a superinstruction fused from several. Each `u32` of a jump, a branch or a
/// call is its target's position in the script.
///
/// The tag is explicit so that dispatch need not compute it. Fields are ordered to fit 16 bytes.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(crate) enum FastOp {
    /// Exits to the stepper.
    Step,
    Nothing,

    PushInteger(i64),
    PushBoolean(bool),
    PushNull,
    /// Pushes the program's constant with this number: bytes, or a wide integer.
    PushConstant(u32),
    /// [`Self::PushConstant`] of bytes that can also be read as this number, as Legacy pushes most.
    PushNumber(u32, i64),

    Load(Slot),
    LoadTwo(Slot, Slot),
    Store(Slot),
    /// `DUP` and a store.
    Copy(Slot),

    Depth,
    Drop,
    DropTwo,
    Nip,
    Swap,
    Tuck,
    Rotate,
    /// Its depth is on the stack. The ops below have theirs as a constant.
    Shuffle(Shuffle),
    Pick(u8),
    PickTwo(u8, u8),
    Reverse(u8),
    ShuffleBy(Shuffle, u8),

    Add,
    Calculate(Arithmetic),
    AddConstant(i64),
    CalculateWith(Arithmetic, i64),
    /// Adds a slot to the top item.
    AddSlot(Slot),
    /// The right operand is a slot.
    CalculateSlot(Arithmetic, Slot),
    /// The right operand is the item at this depth.
    CalculatePick(Arithmetic, u8),
    /// Pushes the sum of a slot and a constant.
    LoadSum(Slot, i64),
    LoadResult(Slot, Arithmetic, i64),
    /// Pushes the result for the item at this depth and a constant.
    PickResult(u8, Arithmetic, i64),
    Increase(Slot, i64),
    /// Pushes the sum of two slots.
    LoadTotal(Slot, Slot),
    StoreSum(Slot),
    StoreResult(Slot, Arithmetic, i64),
    IncreaseAndLoad(Slot, i32),
    /// Wraps an integer into a fixed width: `((x - least) & mask) + least`.
    Wrap(i32, i64),
    Abs,
    Sign,
    /// Pushes the sign of the item at this depth.
    PickSign(u8),
    Within,

    Not,
    /// `BOOLAND` and `BOOLOR`: true if at least this many of the top two items are true.
    AtLeast(u8),
    Compare(Comparison),
    CompareWith(Comparison, i64),
    /// `EQUAL` or `NOTEQUAL`: its opcode, and its result for equal items.
    Equal(u8, bool),
    /// `ISNULL` and `ISTYPE`.
    HasType(Types),
    Assert,

    Jump(u32),
    /// Jumps if the top item's truth value equals the first field.
    JumpIf(bool, u32),
    Branch(Comparison, u32),
    BranchWith(Comparison, u32, i64),
    BranchOnSlot(Slot, Comparison, u32, i64),
    BranchOnSlots(Slot, Slot, Comparison, u32),
    /// Compares the top item with the item at this depth.
    BranchOnPick(u8, Comparison, u32),
    /// `EQUAL` or `NOTEQUAL` as for [`Self::Equal`], and [`Self::JumpIf`].
    BranchOnEqual(u8, bool, bool, u32),
    /// Compares the top item with a constant and branches, without popping the item.
    BranchOnTop(Comparison, u32, i64),
    /// The same for the size of the top item. Compilers check an integer's range so.
    BranchOnSize(Comparison, u32, i64),
    /// The same for the type of the top item.
    BranchOnType(Types, u32),
    BranchOnSlotType(Slot, Types, u32),
    /// The end of a counting loop: its step, and the bound.
    IncreaseAndBranch(Slot, Comparison, u32, i32, i32),

    /// An empty compound, by its opcode.
    NewEmpty(u8),
    /// A list whose length is on the stack, by its opcode and operand.
    NewFilled(u8, u8),
    /// Its length is on the stack.
    Pack(ListKind),
    PackOf(ListKind, u8),
    Unpack,
    Keys,
    Values,
    /// The number of elements, entries or bytes.
    Size,
    LoadSize(Slot),
    PickSize(u8),
    /// `PICKITEM`.
    Element,
    /// `PICKITEM` with a constant index.
    Field(i64),
    /// The key is the item at this depth.
    PickElement(u8),
    LoadField(Slot, i64),
    LoadElement(Slot, Slot),
    /// `SETITEM`.
    SetElement,
    Append,

    /// Opcodes that [`Frame::apply`](super::Frame::apply) computes, by their number of inputs.
    /// `Unary` also has an operand.
    Unary(u8, u8),
    Binary(u8),
    Ternary(u8),

    // Each machine performs the rest in its own way.
    /// The second field is the position to return to.
    Call(u32, u32),
    Return,
    Remove,
    ReverseElements,

    // N3's.
    PushPointer(u32),
    /// `CALLA`, with the position to return to.
    CallPointer(u32),
    /// The numbers of locals and of arguments.
    InitSlots(u8, u8),
    /// Its position, and the offsets of its handlers.
    Try(u32, i32, i32),
    EndTry(i64),
    EndFinally,
    AssertWithMessage,
    Throw,
    PackMap,
    PopElement,
    ClearElements,
    CopyMemory,

    // Legacy's.
    /// `CALL_I`: the numbers of results and of arguments, and then as [`Self::Call`].
    CallIsolated(u8, u8, u32, u32),
    ToAlt,
    FromAlt,
    PeekAlt,
}

const _: () = assert!(size_of::<FastOp>() == 16);

impl FastOp {
    /// Whether execution never goes on to the next instruction from here.
    pub(super) fn ends_segment(self) -> bool {
        matches!(
            self,
            Self::Jump(_) | Self::Return | Self::Throw | Self::EndTry(_) | Self::EndFinally
        )
    }

    /// The number that this op pushes, for an instruction that reads it as one.
    pub(crate) fn number(self) -> Option<i64> {
        match self {
            Self::PushInteger(value) | Self::PushNumber(_, value) => Some(value),
            _ => None,
        }
    }
}
