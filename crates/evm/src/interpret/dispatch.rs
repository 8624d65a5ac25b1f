//! The register tier's dispatch: threaded code over a table of handlers.
//! [`arena`](crate::ir::arena) explains why it needs no bounds checks.
//!
//! Each handler ends by calling the next, and an optimising build turns that tail call into a jump.
//! Rust does not guarantee this, so nothing relies on it: after [`CHAIN_LENGTH`] handlers the chain
//! returns to an ordinary loop, which bounds the host's stack.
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

/// The most handlers in one chain. Without optimisation, each takes a few kilobytes of stack.
const CHAIN_LENGTH: u32 = if cfg!(debug_assertions) { 8 } else { 64 };

/// Why the loop ended.
pub(super) enum LoopExit {
    /// The link leads to code that is not in this arena yet.
    Unlinked(LinkId),
    /// The frame cannot pay this op's deferred gas. None of that has been charged.
    OutOfGas(OpIndex),
    /// The frame makes a call, and resumes at `next`. Its deferred gas stays deferred.
    Calls { next: OpIndex, result: usize, in_use: usize },
    /// The window is to slide up, or with `None` down.
    Slides { up: Option<Slide>, next: OpIndex },
    /// The op ended the frame or failed. The deferred gas has been charged.
    Stopped(Stop, OpIndex),
}

/// Runs ops from `start`. Returns `None` if that op is not in this copy of the arena.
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
                // SAFETY: such an op holds no links, and `op::data_count` gives it an op of data,
                // which `Writer::append` found in the same block.
                let (call, data) = unsafe { (cursor.op(), cursor.skip(1).op()) };
                let result = call.result.index();
                let in_use = data.extra[0] as usize;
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

/// The slow path of memory access. It is kept out of [`handler`], so that the fast path need not
/// save any processor registers.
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
