//! The encoding of an op, and the kinds of op.

use crate::opcode::{self, properties, stack_effect};

/// How many registers translated code can name. The first 1,024 double as the frame's stack in the
/// plain tier. The rest leave room for a whole stack of values that are not in their own slots, and
/// for the temporaries of one block.
pub(crate) const REGISTERS: usize = 2_400;

/// The most constants that one translation can name.
pub(crate) const MAX_CONSTANTS: usize = 1 << 14;

/// An op's index in its arena. A frame starts at op 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct OpIndex(pub(crate) u32);

/// One of the two links that an op can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LinkId {
    pub op: OpIndex,
    pub side: usize,
}

/// A register or a constant, encoded as four times its index, plus one for a constant. A word is
/// four limbs, so this is an offset in limbs, which the processor scales by 8 for free.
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

/// The kinds of op that are not opcodes. An op that does an opcode's work has that opcode's byte as
/// its kind. These reuse the bytes of `PUSH` opcodes, which never become ops.
pub(crate) mod kind {
    /// `result = inputs[0]`.
    pub const MOVE: u8 = 0x60;
    /// Checks that the frame can pay the deferred gas, without charging it.
    pub const CHECK: u8 = 0x61;
    /// Charges the gas in `extra[0]`, and follows link 1.
    pub const JUMP: u8 = 0x62;
    /// A computed jump. Hashes its input to a bucket, and follows that bucket's link in the `LINKS`
    /// ops after it. Targets that collide go on to another switch; `extra[0]` counts the switches
    /// before this one, and varies the hash.
    pub const SWITCH: u8 = 0x63;
    /// Never runs: holds two links of a switch.
    pub const LINKS: u8 = 0x64;
    /// The conditional branches. Each follows link 0 if its test holds, and otherwise link 1.
    pub const IF_ZERO: u8 = 0x65;
    pub const IF_EQ: u8 = 0x66;
    pub const IF_LT: u8 = 0x67;
    pub const IF_SLT: u8 = 0x68;
    /// Tests whether `inputs[0] & inputs[1]` is zero.
    pub const IF_DISJOINT: u8 = 0x69;
    /// `inputs[0] * inputs[1] / inputs[0]` with a wrapping product, which is how compilers check a
    /// multiplication for overflow. It divides only if the product may have wrapped.
    pub const UNDO_MUL: u8 = 0x6a;
    /// Never runs: holds the fourth and later inputs of the op before it. After a call or creation,
    /// `extra[0]` is the number of registers that the callee must leave alone.
    pub const INPUTS: u8 = 0x6b;
    /// Shifts by a constant. There are four kinds for each direction, for 0 to 3 whole limbs, and
    /// `extra[0]` has the remaining bits.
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

/// How many links a [`kind::SWITCH`] has.
pub(crate) const SWITCH_BUCKETS: usize = 16;

/// A link whose target has not been translated. It cannot be a real offset, as those are multiples
/// of an op's size.
pub(crate) const UNLINKED: u32 = 1;

/// One instruction of the IR.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(16))]
pub(crate) struct Op {
    /// The op's kind, or a [superinstruction](super::handlers) that starts with that kind.
    pub handler: u16,
    /// Always a register.
    pub result: Operand,
    pub inputs: [Operand; 2],
    /// In a branch, its links, as offsets in bytes from this op. In most other ops, the deferred
    /// gas and then the third input. `MLOAD` and `MSTORE` have a displacement to add to their
    /// offset in place of that input.
    pub extra: [u32; 2],
}

/// How many inputs an op of this kind reads.
#[inline]
pub(crate) const fn input_count(kind: u8) -> usize {
    match kind {
        CHECK | JUMP | LINKS | INPUTS | SLIDE_UP | SLIDE_DOWN => 0,
        MOVE | SWITCH | IF_ZERO | SHL_BY..=SHR_BY_LAST => 1,
        IF_EQ..=UNDO_MUL => 2,
        _ => stack_effect(kind).0,
    }
}

/// Whether an op of this kind always has a register as its first input, which saves its handler a
/// test. The translator folds these ops if all their inputs are constants, and those with two
/// inputs are commutative.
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

/// How many `LINKS` or `INPUTS` ops follow an op of this kind.
pub(crate) const fn data_count(kind: u8) -> usize {
    match kind {
        SWITCH => SWITCH_BUCKETS / 2,
        _ if properties(kind).may_start_frame => 1,
        _ => (input_count(kind) > 3) as usize,
    }
}

/// Whether an op of this kind never falls through to the next.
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

    /// The input at `index`. The first three are in this op, and the rest in the `INPUTS` op that
    /// `data` returns.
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

/// Whether ops of this kind run and are not branches.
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
