//! The register tier's dispatch. See [`arena`](super::arena) for why it needs no checks.
//!
//! Each handler ends by calling the next, which an optimising build turns into a jump. Nothing
//! relies on that: after [`CHAIN_LENGTH`] handlers all of them return to a plain loop.
#![allow(unsafe_code)]

use seq_macro::seq;

use super::step::{Break, Executor};
use crate::{
    ir::{
        arena::{Arena, Cursor, Operands},
        handlers::{self, HANDLER_COUNT},
        op::{LinkId, OpIndex, REGISTERS},
        window::Slide,
    },
    machine::{Machine, Stop},
    opcode::{CODECOPY, MLOAD, MSTORE, properties},
    word::Word,
};

/// How deep handlers nest where calls stay calls. Unoptimised, each takes a few kilobytes of stack.
const CHAIN_LENGTH: u32 = if cfg!(debug_assertions) { 8 } else { 64 };

/// Why the loop ended.
pub(super) enum LoopExit {
    /// The link leads to code that is not in this arena yet.
    Unlinked(LinkId),
    /// The gas owed at this op cannot be paid. The frame's gas is still without it.
    OutOfGas(OpIndex),
    /// The frame's gas is as if nothing were owed, as `next` expects.
    Calls { next: OpIndex, result: usize, in_use: usize },
    /// The window is to slide up, if there are operands for that, or else down.
    Slides { up: Option<Slide>, next: OpIndex },
    /// The frame's gas is exact.
    Stopped(Stop, OpIndex),
}

/// Runs from `start`. Gives `None` if that op is not in this copy of the arena.
#[inline(always)]
pub(super) fn run(
    machine: &mut Machine<'_>,
    code: &[u8],
    arena: &Arena,
    registers: &mut [Word; REGISTERS],
    start: OpIndex,
) -> Option<LoopExit> {
    let mut cursor = arena.cursor(start)?;
    loop {
        let mut cause;
        // SAFETY: the cursor and the operands are of one arena.
        (cursor, cause) =
            unsafe { dispatch_next(cursor, arena.operands(registers), machine, CHAIN_LENGTH) };
        if let Break::NeedsCode = cause {
            let mut executor = Executor { cursor, operands: arena.operands(registers) };
            // SAFETY: only `CODECOPY` breaks so.
            cause = unsafe { executor.work::<CODECOPY>(machine, code) }
                .err()
                .unwrap_or(Break::ChainEnded);
            cursor = executor.cursor;
        }
        let at = arena.index_of(cursor);
        return Some(match cause {
            Break::ChainEnded | Break::NeedsCode | Break::GrowsToLoad | Break::GrowsToStore => {
                match machine.poll_if_due() {
                    Ok(()) => continue,
                    Err(stop) => LoopExit::Stopped(stop, at),
                }
            }
            Break::FirstUnlinked => LoopExit::Unlinked(LinkId { op: at, side: 0 }),
            Break::SecondUnlinked => LoopExit::Unlinked(LinkId { op: at, side: 1 }),
            Break::OutOfGas => LoopExit::OutOfGas(at),
            Break::SlidesUp => {
                // SAFETY: a slide holds no links.
                let slide = Slide::from_op(unsafe { cursor.op() });
                LoopExit::Slides { up: Some(slide), next: OpIndex(at.0 + 1) }
            }
            Break::SlidesDown => LoopExit::Slides { up: None, next: OpIndex(at.0 + 1) },
            Break::Stopped(Stop::Call) => {
                let kind = handlers::first_kind_of(cursor.handler().into());
                assert!(
                    properties(kind).may_start_frame,
                    "only calls and creations ask for a new frame"
                );
                // SAFETY: such an op holds no links, and `op::data_count` gives it an op of data, which
                // `Writer::append` found in the same block.
                let (call, data) = unsafe { (cursor.op(), cursor.skip(1).op()) };
                let (result, in_use) = (call.result.index(), data.extra[0] as usize);
                LoopExit::Calls { next: OpIndex(at.0 + 2), result, in_use }
            }
            Break::Stopped(stop) => LoopExit::Stopped(stop, at),
        });
    }
}

/// Where a chain of handlers ended, and why.
type Ended<'a> = (Cursor<'a>, Break);

/// The last argument counts down the chain's length.
///
/// # Safety
/// The op at the cursor must have this handler, and the operands must be of its arena.
type Handler = for<'a, 'b> unsafe fn(Cursor<'a>, Operands<'b>, &mut Machine<'_>, u32) -> Ended<'a>;

static HANDLERS: [Handler; HANDLER_COUNT] = seq!(N in 0..460 {
    [#(handler::<{ handlers::first_kind_of(N) }, { handlers::second_kind_of(N) }>,)*]
});

/// # Safety
/// The operands must be of the cursor's arena.
#[inline(always)]
unsafe fn dispatch_next<'a>(
    cursor: Cursor<'a>,
    operands: Operands<'_>,
    machine: &mut Machine<'_>,
    left: u32,
) -> Ended<'a> {
    let left = left.wrapping_sub(1);
    if left == 0 {
        std::hint::cold_path();
        return (cursor, Break::ChainEnded);
    }
    // SAFETY: `Writer::append` checked that the handler exists.
    unsafe {
        HANDLERS.get_unchecked(usize::from(cursor.handler()))(cursor, operands, machine, left)
    }
}

/// # Safety
/// As for a [`Handler`].
unsafe fn handler<'a, const FIRST: u8, const SECOND: u8>(
    cursor: Cursor<'a>,
    operands: Operands<'_>,
    machine: &mut Machine<'_>,
    left: u32,
) -> Ended<'a> {
    let mut executor = Executor { cursor, operands };
    // SAFETY: `Writer::append` checked that the op after the first of a pair is of the second kind,
    // and a step that breaks leaves the cursor at its op.
    unsafe {
        let mut result = executor.step::<FIRST>(machine);
        if const { SECOND != handlers::NO_KIND } && result.is_ok() {
            result = executor.step::<SECOND>(machine);
        }
        let Executor { cursor, operands } = executor;
        match result {
            Ok(()) => dispatch_next(cursor, operands, machine, left),
            Err(Break::GrowsToLoad) => growing_handler::<MLOAD>(cursor, operands, machine, left),
            Err(Break::GrowsToStore) => growing_handler::<MSTORE>(cursor, operands, machine, left),
            Err(cause) => (cursor, cause),
        }
    }
}

/// Apart from [`handler`], so that an access to memory that is paid for saves no registers.
///
/// # Safety
/// The op at the cursor must be of kind `KIND`, and the operands must be of its arena.
#[inline(never)]
unsafe fn growing_handler<'a, const KIND: u8>(
    cursor: Cursor<'a>,
    operands: Operands<'_>,
    machine: &mut Machine<'_>,
    left: u32,
) -> Ended<'a> {
    let mut executor = Executor { cursor, operands };
    // SAFETY: by the contract.
    unsafe {
        match executor.grow_and_access::<KIND>(machine) {
            Ok(()) => dispatch_next(executor.cursor, executor.operands, machine, left),
            Err(cause) => (cursor, cause),
        }
    }
}
