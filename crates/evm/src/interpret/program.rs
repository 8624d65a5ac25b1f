//! Runs one frame in the register tier, and has blocks translated as the frame reaches them.

use super::dispatch::{self, LoopExit};
use crate::{
    Code,
    frames::Exit,
    ir::{
        op::OpIndex,
        window::{FRAME_REGISTERS, Window},
    },
    machine::Machine,
    plain::ResumePoint,
    translate::{TranslationBudget, TranslationHandle},
    word::Word,
};

/// Where a frame resumes in the register tier.
#[derive(Clone)]
pub(crate) struct IrPosition {
    next: OpIndex,
    window: Window,
    /// Every path that the frame takes is translated, however seldom it has run.
    is_eager: bool,
}

impl IrPosition {
    #[inline]
    pub(crate) fn at_start(is_eager: bool) -> Self {
        Self { next: OpIndex(0), window: Window::default(), is_eager }
    }

    /// On-stack replacement: the position for a frame that the plain tier has stopped at a
    /// `JUMPDEST`. The plain tier's stack is already in the registers where a merge point expects
    /// it. Returns `None` if that point may not be translated.
    pub(crate) fn for_tier_up(
        translation: &mut TranslationHandle,
        code: &Code,
        point: ResumePoint,
        budget: &mut TranslationBudget,
    ) -> Option<Self> {
        let next = translation.translate(budget, |translator| translator.entry_at(code, point))?;
        Some(Self { next, window: Window::default(), is_eager: true })
    }
}

/// Runs a frame until it ends, makes a call, or falls back to the plain tier.
#[inline]
pub(crate) fn run(
    machine: &mut Machine<'_>,
    code: &Code,
    translation: &mut TranslationHandle,
    registers: &mut [Word; FRAME_REGISTERS],
    position: &mut IrPosition,
    budget: &mut TranslationBudget,
) -> Exit {
    let IrPosition { next, window, is_eager } = position;
    let ResumePoint { pc, height } = loop {
        let view = window.view(registers);
        let exit = dispatch::run(machine, code.bytes(), translation.arena(), view, *next);
        let gas = &mut machine.gas;
        *next = match exit.expect("the handle's arena has every op that the translator named") {
            LoopExit::Calls { next: after, result, in_use } => {
                *next = after;
                return Exit::Calls {
                    result: window.base() + result,
                    in_use: window.base() + in_use,
                };
            }
            LoopExit::Stopped(stop, op) => {
                return Exit::stopped(stop, || {
                    Some(translation.with_translator(|translator| translator.pc_of(op)))
                });
            }
            LoopExit::OutOfGas(op) => {
                return translation
                    .with_translator(|translator| translator.out_of_gas_at(op, code, *gas));
            }
            LoopExit::Slides { up: None, next } => {
                window.slide_down(registers);
                next
            }
            LoopExit::Slides { up: Some(slide), next } if window.slide_up(slide) => next,
            // The stack is too high for another window, so the plain tier runs the rest.
            LoopExit::Slides { up: Some(slide), .. } => {
                gas.charge(slide.deferred_gas.into()).expect("the slide checked it");
                break slide.entry;
            }
            LoopExit::Unlinked(link) => match translation
                .translate(budget, |translator| translator.follow(link, is_eager, code, view, gas))
            {
                Ok(start) => start,
                Err(Exit::Deopt(point)) => break point,
                Err(halt) => return halt,
            },
        };
    };
    let point = ResumePoint { pc, height: window.base() + height };
    if *is_eager { Exit::Deopt(point) } else { Exit::ColdBranch(point) }
}
