//! Handlers: what one turn of the dispatch loop does.
//!
//! A turn costs about as much as a simple op, so the commonest kinds also have a handler for each
//! pair of them. It runs an op and the next, each from its own place.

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

/// The single kinds come first, by their own byte.
pub(crate) const HANDLER_COUNT: usize = 256 + FIRSTS.len() * SECONDS.len();

/// The second kind of a handler that runs one op. Ops of this kind never run.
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

/// Whether `next` is what the handler takes it for.
pub(crate) fn may_precede(handler: u16, next: Option<&Op>) -> bool {
    let second = second_kind_of(handler.into());
    second == NO_KIND || Some(second) == next.and_then(|op| first_kind(op.handler))
}

/// Gives pairs their handlers, in a block of single ones.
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
