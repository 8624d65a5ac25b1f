//! Register windows, which let all depths of a recursion share one translation.
//!
//! A block is translated for one height of the stack, and a recursive function reaches the same
//! code at a new height each time. So a call to such a function *slides up* the window through
//! which ops see the frame's registers, until the return address is in register 0. The callee then
//! looks the same at every depth. When it returns, or reads a stack item below the window, the
//! window *slides down* again.
//!
//! The translator numbers each call site, as a [`Caller`]. A slide up pushes that number and a
//! slide down pops it, so that the code after it can branch to the right caller's continuation.

use super::op::{Op, Operand, REGISTERS, kind::SLIDE_UP};
use crate::{
    opcode::STACK_LIMIT,
    plain::ResumePoint,
    word::{self, Word},
};

/// The highest stack that code may have within a window that has slid. Beyond it the frame
/// deoptimises.
pub(crate) const SLID_HEIGHT: usize = 256;

/// The window slides no further than this, so code within it cannot overflow the real stack.
const MAX_BASE: usize = STACK_LIMIT - SLID_HEIGHT;

/// The registers of a frame, for every position of its window.
pub(crate) const FRAME_REGISTERS: usize = MAX_BASE + REGISTERS;

/// After a slide down, this register holds the caller's number. The stack is canonical then, so no
/// value is in a register this high.
pub(crate) const CALLER_REGISTER: usize = REGISTERS - 1;

/// What the translator knows of the stack below a window, at one call site.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Caller {
    pub height: usize,
    /// The return addresses on that stack, each as its slot and its pc.
    pub labels: Vec<(u16, u32)>,
    pub has_slid: bool,
}

/// The operands of a slide up.
#[derive(Clone, Copy)]
pub(crate) struct Slide {
    pub by: usize,
    pub caller: u16,
    /// Where the plain tier continues if the window cannot slide: the callee's first instruction.
    pub entry: ResumePoint,
    /// The gas to charge in that case.
    pub deferred_gas: u32,
}

impl Slide {
    pub(crate) fn to_op(self) -> Op {
        let inputs = [Operand(self.entry.height as u16), Operand(self.caller)];
        let extra = [self.deferred_gas, self.entry.pc as u32];
        Op { result: Operand::register(self.by), inputs, extra, ..Op::new(SLIDE_UP) }
    }

    #[inline(always)]
    pub(crate) fn from_op(op: &Op) -> Self {
        let entry = ResumePoint { pc: op.extra[1] as usize, height: op.inputs[0].0.into() };
        Self { by: op.result.index(), caller: op.inputs[1].0, entry, deferred_gas: op.extra[0] }
    }
}

/// The position of a frame's window, and the slides that have not been undone.
#[derive(Clone, Default)]
pub(crate) struct Window {
    base: usize,
    /// The distance and the caller of each slide.
    slides: Vec<(u16, u16)>,
}

impl Window {
    #[inline(always)]
    pub(crate) fn base(&self) -> usize {
        self.base
    }

    #[inline(always)]
    pub(crate) fn view<'a>(
        &self,
        registers: &'a mut [Word; FRAME_REGISTERS],
    ) -> &'a mut [Word; REGISTERS] {
        registers[self.base..].first_chunk_mut().expect("the base has a limit")
    }

    /// Returns `false`, and does not slide, if the stack is too high.
    #[inline]
    pub(crate) fn slide_up(&mut self, slide: Slide) -> bool {
        let fits = self.base + slide.by <= MAX_BASE;
        if fits {
            self.base += slide.by;
            self.slides.push((slide.by as u16, slide.caller));
        }
        fits
    }

    #[inline]
    pub(crate) fn slide_down(&mut self, registers: &mut [Word; FRAME_REGISTERS]) {
        let (by, caller) = self.slides.pop().expect("only code that has slid up slides down");
        self.base -= usize::from(by);
        self.view(registers)[CALLER_REGISTER] = word::from_u64(caller.into());
    }
}
