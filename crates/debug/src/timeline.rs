//! Reaching any step of a run, from a bounded number of copies of its machine.

use crate::{
    calls::CallTree,
    machine::{Machine, Observer},
};

const FIRST_SPACING: u64 = 1 << 14;
const MAX_CHECKPOINTS: usize = 512;
const MAX_BYTES: usize = 128 << 20;

pub(crate) struct Timeline {
    /// By step. The first is the start, and the others are at multiples of `spacing`.
    checkpoints: Vec<Box<dyn Machine>>,
    spacing: u64,
    bytes: usize,
    /// The last step that any copy has reached.
    pub frontier: u64,
    /// The run ends there.
    pub is_complete: bool,
    /// Of all steps up to there.
    pub calls: CallTree,
}

impl Timeline {
    pub(crate) fn new(start: Box<dyn Machine>) -> Self {
        let (mut calls, is_complete) = (CallTree::default(), start.trail().has_ended());
        calls.record(start.trail());
        Self {
            checkpoints: vec![start],
            spacing: FIRST_SPACING,
            bytes: 0,
            frontier: 0,
            is_complete,
            calls,
        }
    }

    /// The last one at or before this step.
    pub(crate) fn checkpoint(&self, step: u64) -> &dyn Machine {
        &*self.checkpoints[self.checkpoints.partition_point(|it| it.trail().step <= step) - 1]
    }

    /// A machine at this step, or at the end if that comes first. `near` may be a better start.
    pub(crate) fn machine_at(&mut self, step: u64, near: Option<&dyn Machine>) -> Box<dyn Machine> {
        let checkpoint = self.checkpoint(step);
        let is_nearer =
            |it: &&dyn Machine| (checkpoint.trail().step..=step).contains(&it.trail().step);
        let mut machine = near.filter(is_nearer).unwrap_or(checkpoint).fork();
        self.advance(&mut *machine, step, &mut |_| true);
        machine
    }

    /// Runs up to the step `until`, or until the observer says to stop.
    pub(crate) fn advance(
        &mut self,
        machine: &mut dyn Machine,
        until: u64,
        observer: Observer<'_>,
    ) {
        let mut goes_on = true;
        while goes_on && machine.trail().step < until && !machine.trail().has_ended() {
            let pause = until.min((machine.trail().step / self.spacing + 1) * self.spacing);
            let (calls, frontier) = (&mut self.calls, self.frontier);
            machine.run(&mut |trail| {
                if trail.step > frontier {
                    calls.record(trail);
                }
                goes_on = observer(trail);
                goes_on && trail.step < pause
            });
            let step = machine.trail().step;
            self.is_complete |= machine.trail().has_ended();
            if step > frontier {
                self.frontier = step;
                self.keep(machine);
            }
        }
    }

    fn keep(&mut self, machine: &dyn Machine) {
        if !machine.trail().step.is_multiple_of(self.spacing) || machine.size() > MAX_BYTES {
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
            self.checkpoints.retain(|it| it.trail().step.is_multiple_of(self.spacing));
            self.bytes = self.checkpoints[1..].iter().map(|it| it.size()).sum();
        }
    }
}
