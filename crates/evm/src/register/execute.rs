//! The register tier's dispatch loop. See [`arena`](super::arena) for why it needs no checks.
#![allow(unsafe_code)]

use std::hint::cold_path;

use seq_macro::seq;

use super::{
    arena::{Arena, Cursor, Operands},
    handlers::{self, HANDLER_COUNT},
    op::{self, LinkId, OpIndex, REGISTERS, SWITCH_WAYS, kind::*},
    window::Slide,
};
use crate::{
    machine::{Machine, Stop, only_observes},
    opcode::{MLOAD, MSTORE},
    word::{self, Word},
};

/// Why the loop ended.
pub(super) enum Pause {
    /// The link leads to code that is not in this arena yet.
    Unlinked(LinkId),
    /// The gas owed at this op cannot be paid. The frame's gas is still without it.
    Unpaid(OpIndex),
    /// The frame's gas is as if nothing were owed, as `next` expects.
    Calls { next: OpIndex, result: usize, in_use: usize },
    /// The window is to slide up, if there are operands for that, or else down.
    Slides { up: Option<Slide>, next: OpIndex },
    /// The frame's gas is exact.
    Stopped(Stop, OpIndex),
}

/// [`Pause`], less all that the cursor tells.
#[derive(Clone, Copy)]
enum Break {
    Unlinked { side: u8 },
    Unpaid,
    Slides { is_up: bool },
    Stopped(Stop),
}

struct Executor<'a> {
    cursor: Cursor<'a>,
    operands: Operands<'a>,
    code: &'a &'a [u8],
}

/// Runs from `start`. Gives `None` if that op is not in this copy of the arena.
#[inline(never)]
pub(super) fn run(
    machine: &mut Machine<'_>,
    code: &[u8],
    arena: &Arena,
    registers: &mut [Word; REGISTERS],
    start: OpIndex,
) -> Option<Pause> {
    let cursor = arena.cursor(start)?;
    let mut executor = Executor { cursor, operands: arena.operands(registers), code: &code };
    let cause = loop {
        if let Err(cause) = executor.dispatch(machine) {
            break cause;
        }
    };
    let at = arena.index_of(executor.cursor);
    Some(match cause {
        Break::Unlinked { side } => Pause::Unlinked(LinkId { op: at, side: side.into() }),
        Break::Unpaid => Pause::Unpaid(at),
        Break::Slides { is_up } => {
            // SAFETY: slides hold no links.
            let up = is_up.then(|| Slide::from_op(unsafe { executor.cursor.op() }));
            Pause::Slides { up, next: OpIndex(at.0 + 1) }
        }
        Break::Stopped(Stop::Call) => {
            // SAFETY: only calls and creations stop so. They hold no links, and have data.
            let (call, data) = unsafe { (executor.cursor.op(), executor.cursor.skip(1).op()) };
            let (result, in_use) = (call.result.index(), data.extra[0] as usize);
            Pause::Calls { next: OpIndex(at.0 + 2), result, in_use }
        }
        Break::Stopped(stop) => Pause::Stopped(stop, at),
    })
}

/// The way that a switch takes after `depth` others. Eight deep, no two pcs share a way.
#[inline(always)]
fn switch_way(target: Word, depth: u32) -> usize {
    let scrambled = (target.as_limbs()[0] as u32).wrapping_mul(0x9e37_79b1);
    scrambled.rotate_left(4u32.wrapping_mul(depth + 1)) as usize % SWITCH_WAYS
}

macro_rules! handler {
    ($executor:ident, $machine:ident, $handler:literal) => {{
        $executor.step::<{ handlers::kinds($handler).0 }>($machine)?;
        if const { handlers::kinds($handler).1.is_none() } {
            return Ok(());
        }
        $executor.step::<{
            match handlers::kinds($handler).1 {
                Some(kind) => kind,
                None => LINKS,
            }
        }>($machine)
    }};
}

impl Executor<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn dispatch(&mut self, machine: &mut Machine<'_>) -> Result<(), Break> {
        const { assert!(HANDLER_COUNT == 460) };
        // SAFETY: `Writer::append` checked that the handler exists, and that the op after the first
        // of a pair is of the second kind. So each step runs on an op of its own kind.
        unsafe {
            seq!(HANDLER in 0..460 {
                match self.cursor.handler() {
                    #(HANDLER => handler!(self, machine, HANDLER),)*
                    _ => std::hint::unreachable_unchecked(),
                }
            })
        }
    }

    /// Runs the op at the cursor and moves on, or leaves the cursor at it.
    ///
    /// # Safety
    /// That op must be of kind `KIND`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn step<const KIND: u8>(&mut self, machine: &mut Machine<'_>) -> Result<(), Break> {
        // SAFETY: each of these is called for the kinds that it asks for.
        unsafe {
            if const { matches!(KIND, JUMP | SWITCH | IF_ZERO..=IF_DISJOINT) } {
                self.branch::<KIND>(machine)
            } else if const { op::does_work(KIND) } {
                self.work::<KIND>(machine)
            } else {
                unreachable!("no op of this kind is ever run")
            }
        }
    }

    /// # Safety
    /// The op at the cursor must be of kind `KIND`, and that one with links.
    #[inline(always)]
    unsafe fn branch<const KIND: u8>(&mut self, machine: &mut Machine<'_>) -> Result<(), Break> {
        let cursor = self.cursor;
        // SAFETY: the inputs, numbers and links used are those that this kind has.
        unsafe {
            let input = |index| {
                let is_register = index == 0 && const { op::starts_with_register(KIND) };
                word::load(self.operands.get(cursor.input(index), is_register))
            };
            let holds = match KIND {
                JUMP => {
                    machine.gas.charge(cursor.number().into()).map_err(|_| Break::Unpaid)?;
                    false
                }
                SWITCH => {
                    let way = switch_way(input(0), cursor.number());
                    self.cursor = cursor.skip(1 + way / 2);
                    return self.follow(way % 2);
                }
                IF_ZERO => word::is_zero(input(0)),
                IF_EQ => word::eq(input(0), input(1)),
                IF_LT => word::lt(input(0), input(1)),
                IF_SLT => word::slt(input(0), input(1)),
                _ => word::is_zero(input(0) & input(1)),
            };
            if holds {
                // Keeps this a branch that the processor can predict. As a conditional move, it
                // would make every later op wait for the comparison.
                std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
                self.follow(0)
            } else {
                self.follow(1)
            }
        }
    }

    /// # Safety
    /// The op at the cursor must hold a link on that side.
    #[inline(always)]
    unsafe fn follow(&mut self, side: usize) -> Result<(), Break> {
        // SAFETY: by the contract.
        let Some(target) = (unsafe { self.cursor.follow(side) }) else {
            cold_path();
            return Err(Break::Unlinked { side: side as u8 });
        };
        self.cursor = target;
        Ok(())
    }

    /// # Safety
    /// The op at the cursor must be of kind `KIND`, and that one without links.
    #[inline(always)]
    unsafe fn work<const KIND: u8>(&mut self, machine: &mut Machine<'_>) -> Result<(), Break> {
        let (cursor, operands) = (self.cursor, &self.operands);
        // SAFETY: by the contract.
        let op = unsafe { cursor.op() };
        let place = |index| {
            assert!(index < const { op::input_count(KIND) });
            let is_register = index == 0 && const { op::starts_with_register(KIND) };
            // SAFETY: the op has this input, and has data if the input is in it.
            unsafe { operands.get(op.input(index, || *cursor.skip(1).op()), is_register) }
        };
        let input = |index| word::load(place(index));
        let number = op.extra[0];
        let result = match KIND {
            MOVE => input(0),
            CHECK => owing(machine, number, |_| Ok(Word::ZERO))?,
            SLIDE_UP => owing(machine, number, |_| Ok(Word::ZERO))
                .and(Err(Break::Slides { is_up: true }))?,
            SLIDE_DOWN => return Err(Break::Slides { is_up: false }),
            UNDO_MUL => word::undo_mul(input(0), input(1)),
            SHL_BY..=SHL_BY_LAST => word::shl(input(0), shift(KIND, number)),
            SHR_BY..=SHR_BY_LAST => word::shr(input(0), shift(KIND, number)),
            _ if const { word::is_pure(KIND) } => {
                word::compute::<KIND>(input, &mut machine.buffers.reciprocals)
            }
            // Memory that is paid for needs no gas, so what is owed can wait.
            MLOAD => match machine.memory.load(input(0), op.extra[1]) {
                Some(value) => value,
                None => {
                    owing(machine, number, |machine| machine.grow_and_load(place(0), op.extra[1]))?
                }
            },
            MSTORE => match machine.memory.store(input(0), op.extra[1], input(1)) {
                Some(()) => Word::ZERO,
                None => owing(machine, number, |machine| {
                    machine.grow_and_store(place(0), op.extra[1], place(1)).map(|()| Word::ZERO)
                })?,
            },
            _ if const { only_observes(KIND) } => {
                machine.effect::<KIND>(self.code, place).map_err(Break::Stopped)?
            }
            _ => owing(
                machine,
                number,
                #[inline(always)]
                |machine| machine.effect::<KIND>(self.code, place),
            )?,
        };
        if const { op::has_result(KIND) } {
            // SAFETY: it is the result of an op.
            unsafe { self.operands.set(op.result, result) };
        }
        assert!(const { !op::ends_block(KIND) }, "the frame went on after its end");
        // SAFETY: the op does not end its block.
        self.cursor = unsafe { cursor.skip(1 + const { op::data_count(KIND) }) };
        Ok(())
    }
}

#[inline(always)]
fn shift(kind: u8, bits: u32) -> usize {
    64 * usize::from(kind % 4) + bits as usize % 64
}

/// Runs `effect` with the frame's exact gas, which is `owed` less than the machine shows.
#[inline(always)]
fn owing<'m>(
    machine: &mut Machine<'m>,
    owed: u32,
    effect: impl FnOnce(&mut Machine<'m>) -> Result<Word, Stop>,
) -> Result<Word, Break> {
    if machine.gas.charge(owed.into()).is_err() {
        cold_path();
        return Err(Break::Unpaid);
    }
    let result = effect(machine);
    if matches!(result, Ok(_) | Err(Stop::Call)) {
        machine.gas.give_back(owed.into());
    }
    result.map_err(Break::Stopped)
}
