//! Register windows, which let every depth of a recursion share one translation.
//!
//! Code is translated for one height of the stack, and a recursion reaches the same code at ever
//! new heights. So a call to a recursive function slides the registers up, until its return address
//! is in register 0. Returning, or reaching below that, slides them back down.

use super::op::{Op, Operand, REGISTERS, kind::SLIDE_UP};
use crate::{
    opcode::STACK_LIMIT,
    plain::ResumePoint,
    word::{self, Word},
};

/// Code in a window that has slid keeps its stack this low, or leaves the tier.
pub(crate) const SLID_HEIGHT: usize = 256;

/// So that such code cannot overflow the stack.
const MAX_BASE: usize = STACK_LIMIT - SLID_HEIGHT;

/// The registers of a frame, for every position of its window.
pub(crate) const FRAME_REGISTERS: usize = MAX_BASE + REGISTERS;

/// After a slide down, this register holds the number of the caller. No value lives so high then.
pub(crate) const CALLER_REGISTER: usize = REGISTERS - 1;

/// What a slide up hides, and a slide down brings back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Caller {
    pub height: usize,
    /// As in a [`MergePoint`](super::merges::MergePoint).
    pub labels: Vec<(u16, u32)>,
    pub has_slid: bool,
}

/// The operands of a slide up.
#[derive(Clone, Copy)]
pub(crate) struct Slide {
    pub by: usize,
    pub caller: u16,
    /// The callee's entry, before the slide, and the gas owed there.
    pub entry: ResumePoint,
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

/// Where a frame's window is, and how it came there.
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

    /// `false` if the stack is too high for it.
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
