//! The form of translated code.

use crate::opcode::{self, properties, stack_effect};

/// A frame's registers. The first 1,024 double as its stack in the plain tier. Beyond them is room
/// for as many values again, out of place, and for all that one block computes.
pub(crate) const REGISTERS: usize = 2_400;

/// The most constants that one translation can name.
pub(crate) const MAX_CONSTANTS: usize = 1 << 14;

/// An op's place in its arena. A frame starts at the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct OpIndex(pub(crate) u32);

/// One of the two links that an op can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LinkId {
    pub op: OpIndex,
    pub side: usize,
}

/// A register or a constant: its index times four, plus one for a constant. Times eight, which
/// addressing does for free, that is an offset in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Operand(pub u16);

impl Operand {
    pub(crate) fn register(index: usize) -> Self {
        assert!(index < REGISTERS);
        Self(4 * index as u16)
    }

    pub(crate) fn constant(index: usize) -> Self {
        assert!(index < MAX_CONSTANTS);
        Self(4 * index as u16 + 1)
    }

    #[inline(always)]
    pub(crate) fn is_constant(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        usize::from(self.0 / 4)
    }
}

/// What an op does: an opcode's own byte, or one of these. They take the bytes of `PUSH`, `DUP`
/// and `SWAP`, which translation leaves nothing of.
pub(crate) mod kind {
    /// `result = inputs[0]`.
    pub const MOVE: u8 = 0x60;
    /// Checks that the gas owed can be paid.
    pub const CHECK: u8 = 0x61;
    /// Pays the gas owed, and follows link 1.
    pub const JUMP: u8 = 0x62;
    /// Follows one of the links in the ops after it, by a hash of its input. `extra[0]` is the
    /// number of switches that this input has passed.
    pub const SWITCH: u8 = 0x63;
    /// Never runs: holds two links of a switch.
    pub const LINKS: u8 = 0x64;
    /// These follow link 0 if they hold, and otherwise link 1.
    pub const IF_ZERO: u8 = 0x65;
    pub const IF_EQ: u8 = 0x66;
    pub const IF_LT: u8 = 0x67;
    pub const IF_SLT: u8 = 0x68;
    pub const IF_DISJOINT: u8 = 0x69;
    /// `inputs[0] * inputs[1] / inputs[0]`, wrapping: how contracts look for overflow.
    pub const UNDO_MUL: u8 = 0x6a;
    /// Never runs: holds the inputs of the op before it from the fourth on. After a call or
    /// creation, `extra[0]` is the number of registers that must outlast it.
    pub const INPUTS: u8 = 0x6b;
    /// Shifts by `extra[0]` bits, and by as many limbs as the kind is past the first.
    pub const SHL_BY: u8 = 0x6c;
    pub const SHL_BY_LAST: u8 = 0x6f;
    pub const SHR_BY: u8 = 0x70;
    pub const SHR_BY_LAST: u8 = 0x73;
    /// Move the [window](super::super::window) of registers.
    pub const SLIDE_UP: u8 = 0x74;
    pub const SLIDE_DOWN: u8 = 0x75;
}

use kind::*;

const _: () = {
    let mut byte = MOVE;
    while byte <= SLIDE_DOWN {
        assert!(!properties(byte).becomes_op(), "a kind of op takes the byte of an opcode");
        byte += 1;
    }
};

/// The links of a [`kind::SWITCH`].
pub(crate) const SWITCH_BUCKETS: usize = 16;

/// A link that has not been translated yet. Real ones are multiples of an op's size.
pub(crate) const UNLINKED: u32 = 1;

#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(16))]
pub(crate) struct Op {
    /// Its kind, or a [pair](super::handlers) that starts with its kind.
    pub handler: u16,
    /// Always a register.
    pub result: Operand,
    pub inputs: [Operand; 2],
    /// Links, as offsets in bytes from this op. Otherwise the gas owed, and the
    /// third input; or for `MLOAD` and `MSTORE` a number to add to the offset.
    pub extra: [u32; 2],
}

/// How many inputs an op of this kind reads.
pub(crate) const fn input_count(kind: u8) -> usize {
    match kind {
        CHECK | JUMP | LINKS | INPUTS | SLIDE_UP | SLIDE_DOWN => 0,
        MOVE | SWITCH | IF_ZERO | SHL_BY..=SHR_BY_LAST => 1,
        IF_EQ..=UNDO_MUL => 2,
        _ => stack_effect(kind).0,
    }
}

/// Whether the first input is always a register, which saves telling them apart. Translation folds
/// these if all inputs are constants, and can swap the inputs of those that have two.
pub(crate) const fn starts_with_register(kind: u8) -> bool {
    use opcode::{ADD, AND, CLZ, EQ, ISZERO, MUL, NOT, OR, XOR};
    matches!(
        kind,
        ADD | MUL
            | EQ
            | ISZERO
            | AND
            | OR
            | XOR
            | NOT
            | CLZ
            | SWITCH
            | IF_ZERO
            | IF_EQ
            | IF_DISJOINT
            | SHL_BY..=SHR_BY_LAST
    )
}

/// How many ops that only hold data follow an op of this kind.
pub(crate) const fn data_count(kind: u8) -> usize {
    match kind {
        SWITCH => SWITCH_BUCKETS / 2,
        _ if properties(kind).may_start_frame => 1,
        _ => (input_count(kind) > 3) as usize,
    }
}

/// Whether the op after one of this kind is never run next.
pub(crate) const fn ends_block(kind: u8) -> bool {
    matches!(kind, JUMP | SWITCH | IF_ZERO..=IF_DISJOINT) || properties(kind).ends_frame
}

/// How far a `SHL_BY` or `SHR_BY` op shifts, given its `extra[0]`.
#[inline(always)]
pub(crate) fn shift_bits(kind: u8, bits: u32) -> usize {
    64 * usize::from(kind % 4) + bits as usize % 64
}

impl Op {
    pub(crate) fn new(kind: u8) -> Self {
        Self { handler: kind.into(), ..Self::default() }
    }

    /// Input number `index`, of the first three here and the others in `data`.
    #[inline(always)]
    pub(crate) fn input(&self, index: usize, data: impl FnOnce() -> Op) -> Operand {
        match index {
            0 | 1 => self.inputs[index],
            2 => Operand(self.extra[1] as u16),
            3 => data().result,
            4 | 5 => data().inputs[index - 4],
            _ => Operand(data().extra[1] as u16),
        }
    }

    /// The inverse of [`Self::input`].
    pub(crate) fn set_input(&mut self, data: &mut Op, index: usize, operand: Operand) {
        match index {
            0 | 1 => self.inputs[index] = operand,
            2 => self.extra[1] = operand.0.into(),
            3 => data.result = operand,
            4 | 5 => data.inputs[index - 4] = operand,
            _ => data.extra[1] = operand.0.into(),
        }
    }
}

/// Whether ops of this kind are run, and hold no links.
pub(crate) const fn does_work(kind: u8) -> bool {
    match kind {
        MOVE | CHECK | UNDO_MUL | SHL_BY..=SLIDE_DOWN => true,
        _ => properties(kind).becomes_op(),
    }
}

/// Whether an op of this kind writes a register.
pub(crate) const fn has_result(kind: u8) -> bool {
    match kind {
        MOVE | UNDO_MUL | SHL_BY..=SHR_BY_LAST => true,
        CHECK..=SLIDE_DOWN => false,
        _ => stack_effect(kind).1 > 0,
    }
}
