//! The operands of `DUPN`, `SWAPN` and `EXCHANGE` (EIP-8024).

use std::fmt;

use super::{DUPN, EXCHANGE, SWAPN};

/// One of the instructions that reach beyond the 16 items of `DUP16` and `SWAP16`, with its operand.
///
/// The operand is one byte. No valid operand is the byte of `JUMPDEST` or of a `PUSH`, so these
/// instructions leave the jump destinations of all code as they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeepStackOp {
    /// `DUPN n` is `DUP1` to `DUP16` for an `n` from 17 to 235.
    Dup(u8),
    /// `SWAPN n` is `SWAP1` to `SWAP16` for an `n` from 17 to 235.
    Swap(u8),
    /// `EXCHANGE n m` exchanges the items that lie `n` and `m` below the top, where 1 ≤ `n` < `m` and
    /// `n` + `m` ≤ 30.
    Exchange(u8, u8),
}

impl DeepStackOp {
    /// `None` for any other opcode, and for an invalid operand.
    #[inline]
    pub const fn decode(opcode: u8, operand: u8) -> Option<Self> {
        match (opcode, operand) {
            (DUPN, ..=90 | 128..) => Some(Self::Dup(operand.wrapping_add(145))),
            (SWAPN, ..=90 | 128..) => Some(Self::Swap(operand.wrapping_add(145))),
            (EXCHANGE, ..=81 | 128..) => {
                let high = (operand ^ 143) / 16;
                let low = (operand ^ 143) % 16;
                Some(if high < low {
                    Self::Exchange(high + 1, low + 1)
                } else {
                    Self::Exchange(low + 1, 29 - high)
                })
            }
            _ => None,
        }
    }

    /// The instruction at `pc`, if it is one of these. Past the end of the code, the operand is zero.
    #[inline]
    pub fn at(code: &[u8], pc: usize) -> Option<Self> {
        Self::decode(*code.get(pc)?, code.get(pc + 1).copied().unwrap_or(0))
    }

    /// The opcode and the operand, or `None` if no operand stands for these depths.
    pub fn encode(self) -> Option<[u8; 2]> {
        let opcode = match self {
            Self::Dup(_) => DUPN,
            Self::Swap(_) => SWAPN,
            Self::Exchange(..) => EXCHANGE,
        };
        let operand = (0..=u8::MAX).find(|&operand| Self::decode(opcode, operand) == Some(self))?;
        Some([opcode, operand])
    }

    /// How many stack items it needs, and how many it leaves in their place.
    #[inline]
    pub const fn stack_effect(self) -> (usize, usize) {
        match self {
            Self::Dup(depth) => (depth as usize, depth as usize + 1),
            Self::Swap(depth) | Self::Exchange(_, depth) => {
                (depth as usize + 1, depth as usize + 1)
            }
        }
    }

    /// Runs it on `items`, which are the places of its outputs, bottom first.
    #[inline]
    pub(crate) fn apply<T: Copy>(self, items: &mut [T]) {
        let top = items.len() - 1;
        match self {
            Self::Dup(_) => items[top] = items[0],
            Self::Swap(_) => items.swap(0, top),
            Self::Exchange(upper, _) => items.swap(0, top - usize::from(upper)),
        }
    }
}

impl fmt::Display for DeepStackOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dup(depth) => write!(f, "DUPN {depth}"),
            Self::Swap(depth) => write!(f, "SWAPN {depth}"),
            Self::Exchange(upper, lower) => write!(f, "EXCHANGE {upper} {lower}"),
        }
    }
}
