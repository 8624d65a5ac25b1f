//! Checkpoints, from which any step of a run can be reached by re-execution.
//!
//! The machine is copied at regular intervals. When the copies exceed their limit in number or in
//! bytes, the interval doubles and every other copy is dropped.

use crate::{
    calls::CallTree,
    machine::{Machine, Observer},
};

const FIRST_SPACING: u64 = 1 << 14;
const MAX_CHECKPOINTS: usize = 512;
const MAX_BYTES: usize = 128 << 20;

pub(crate) struct Timeline {
    /// Sorted by step. The first is the start, and the others are at multiples of `spacing`.
    checkpoints: Vec<Box<dyn Machine>>,
    spacing: u64,
    bytes: usize,
    /// The last step that any copy has reached.
    pub frontier: u64,
    /// Whether the run ends at `frontier`.
    pub is_complete: bool,
    /// The calls of all steps up to `frontier`.
    pub calls: CallTree,
}

impl Timeline {
    pub(crate) fn new(start: Box<dyn Machine>) -> Self {
        let mut calls = CallTree::default();
        let is_complete = start.state().has_ended();
        calls.record(start.state());
        Self {
            checkpoints: vec![start],
            spacing: FIRST_SPACING,
            bytes: 0,
            frontier: 0,
            is_complete,
            calls,
        }
    }

    /// The last checkpoint at or before this step.
    pub(crate) fn checkpoint(&self, step: u64) -> &dyn Machine {
        &*self.checkpoints[self.checkpoints.partition_point(|it| it.state().step <= step) - 1]
    }

    /// A new machine at this step, or at the end if that comes first. It starts from `near` if that
    /// is closer than the last checkpoint.
    pub(crate) fn machine_at(&mut self, step: u64, near: Option<&dyn Machine>) -> Box<dyn Machine> {
        let checkpoint = self.checkpoint(step);
        let is_nearer =
            |it: &&dyn Machine| (checkpoint.state().step..=step).contains(&it.state().step);
        let mut machine = near.filter(is_nearer).unwrap_or(checkpoint).fork();
        self.advance(&mut *machine, step, &mut |_| true);
        machine
    }

    /// Runs a machine up to step `until`, or until the observer returns false. Steps beyond the
    /// frontier add checkpoints and extend the call tree.
    pub(crate) fn advance(
        &mut self,
        machine: &mut dyn Machine,
        until: u64,
        observer: Observer<'_>,
    ) {
        let mut goes_on = true;
        while goes_on && machine.state().step < until && !machine.state().has_ended() {
            let pause = until.min((machine.state().step / self.spacing + 1) * self.spacing);
            let calls = &mut self.calls;
            let frontier = self.frontier;
            machine.run(&mut |state| {
                if state.step > frontier {
                    calls.record(state);
                }
                goes_on = observer(state);
                goes_on && state.step < pause
            });
            let step = machine.state().step;
            self.is_complete |= machine.state().has_ended();
            if step > frontier {
                self.frontier = step;
                self.save_checkpoint(machine);
            }
        }
    }

    fn save_checkpoint(&mut self, machine: &dyn Machine) {
        if !machine.state().step.is_multiple_of(self.spacing) || machine.size() > MAX_BYTES {
            return;
        }
        let copy = machine.fork();
        if copy.size() > MAX_BYTES / 2 {
            return;
        }
        self.bytes += copy.size();
        self.checkpoints.push(copy);
        while self.checkpoints.len() > MAX_CHECKPOINTS || self.bytes > MAX_BYTES {
            self.spacing *= 2;
            self.checkpoints.retain(|it| it.state().step.is_multiple_of(self.spacing));
            self.bytes = self.checkpoints[1..].iter().map(|it| it.size()).sum();
        }
    }
}
