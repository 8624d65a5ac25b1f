//! The numbering of the interpreter's handlers, including superinstructions.
//!
//! A dispatch costs about as much as a simple op. So besides a handler for each kind of op, there
//! is a superinstruction for each pair of common kinds, which runs two adjacent ops in one
//! dispatch. Both ops keep their own encoding; only the first one's handler number changes.

use super::op::{Op, kind::*};
use crate::opcode::{ADD, AND, ISZERO, MLOAD, MSTORE, MUL, OR, SUB, XOR};

/// Kinds that may come first in a pair. None ends a block or has data after it.
const FIRSTS: [u8; 12] = [ADD, MSTORE, MLOAD, AND, MOVE, MUL, SUB, OR, XOR, ISZERO, SHL_BY, SHR_BY];

/// Kinds that may come second.
const SECONDS: [u8; 17] = [
    ADD,
    MSTORE,
    MLOAD,
    AND,
    MOVE,
    MUL,
    SUB,
    OR,
    XOR,
    SHL_BY,
    SHR_BY,
    JUMP,
    IF_ZERO,
    IF_EQ,
    IF_LT,
    IF_SLT,
    IF_DISJOINT,
];

/// Handlers 0 to 255 run one op of that kind. The superinstructions follow.
pub(crate) const HANDLER_COUNT: usize = 256 + FIRSTS.len() * SECONDS.len();

/// Stands for the second kind of a handler that runs only one op. No op of this kind ever runs.
pub(crate) const NO_KIND: u8 = LINKS;

pub(crate) const fn first_kind_of(handler: usize) -> u8 {
    if handler < 256 { handler as u8 } else { FIRSTS[(handler - 256) / SECONDS.len()] }
}

pub(crate) const fn second_kind_of(handler: usize) -> u8 {
    if handler < 256 { NO_KIND } else { SECONDS[(handler - 256) % SECONDS.len()] }
}

/// The kind of an op with this handler, if there is such a handler.
pub(crate) fn first_kind(handler: u16) -> Option<u8> {
    (usize::from(handler) < HANDLER_COUNT).then(|| first_kind_of(handler.into()))
}

/// Whether `next` may follow an op with this handler: a superinstruction fixes the kind of the next
/// op.
pub(crate) fn may_precede(handler: u16, next: Option<&Op>) -> bool {
    let second = second_kind_of(handler.into());
    second == NO_KIND || Some(second) == next.and_then(|op| first_kind(op.handler))
}

/// Gives each op that starts a common pair its superinstruction.
pub(crate) fn fuse_pairs(block: &mut [Op]) {
    let place = |kinds: &[u8], op: &Op| kinds.iter().position(|&kind| op.handler == kind.into());
    for at in 1..block.len() {
        if let (Some(first), Some(second)) =
            (place(&FIRSTS, &block[at - 1]), place(&SECONDS, &block[at]))
        {
            block[at - 1].handler = (256 + first * SECONDS.len() + second) as u16;
        }
    }
}
