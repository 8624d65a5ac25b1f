//! A debugging session: stepping, continuing and jumping, in both directions.
//!
//! Every move except a jump is a search for the nearest step that meets a condition. A forward
//! search just runs on. A backward search re-executes the interval between two checkpoints and
//! keeps the last match, trying earlier intervals until it has one.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use crate::{
    Breakpoint, CallNode, Frame, Snapshot, Vm,
    machine::{Machine, RunResult},
    profile::Profile,
    program::{Program, ProgramTable},
    snapshot::{self, PART_OF_SLOT},
    source::SourceMap,
    state::{CallEvent, ExecutionState},
    timeline::Timeline,
};

/// Long runs execute in batches of this many steps, with a check for a timeout or an interruption
/// between batches.
const BATCH: u64 = 1 << 16;

/// Which way to go in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Direction {
    Forward,
    Back,
}

/// How far to go. A breakpoint on the way stops it sooner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// To the next line, entering calls. Without sources, one instruction.
    Into,
    /// To the next line of this call or of a caller. Without sources, the same as
    /// [`Self::OverInstruction`].
    Over,
    /// One instruction, including the whole of any call that it makes.
    OverInstruction,
    /// To this call's caller.
    Out,
    /// To the end of the run, or backwards to its start.
    Continue,
}

/// Why a move ended.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Stop {
    Arrived,
    Breakpoint(Breakpoint),
    Start,
    End,
    Interrupted,
}

impl Stop {
    /// A message for the user. It is empty if the move ended where it was asked to.
    pub(crate) fn remark(&self) -> String {
        match self {
            Self::Breakpoint(breakpoint) => format!("Stopped at the breakpoint {breakpoint}."),
            Self::Interrupted => "Paused.".to_owned(),
            Self::Arrived | Self::Start | Self::End => String::new(),
        }
    }
}

/// A run, and the current step in it. At step N, N instructions have executed.
pub struct Session {
    vm: Vm,
    timeline: Timeline,
    current: Box<dyn Machine>,
    /// The machine one step before `current`, for showing what the last instruction changed.
    previous: Option<Box<dyn Machine>>,
    /// The machine that runs ahead to extend the timeline. It is at or before the timeline's
    /// frontier.
    explorer: Option<Box<dyn Machine>>,
    /// The step at which a move last stopped for a revert or a fault.
    reported_failure: Option<u64>,
    programs: Rc<ProgramTable>,
    pub(crate) maps: Vec<Rc<SourceMap>>,
    /// The breakpoints that [`Self::step_by`] stops at.
    pub breakpoints: Vec<Breakpoint>,
    /// Problems with the source maps, for a front end to show.
    pub warnings: Vec<String>,
    /// Polled during a long move. The move stops once this returns true.
    pub(crate) is_interrupted: Box<dyn FnMut() -> bool>,
}

impl Session {
    pub(crate) fn new(
        vm: Vm,
        start: Box<dyn Machine>,
        programs: Rc<ProgramTable>,
        maps: Vec<Rc<SourceMap>>,
    ) -> Self {
        Self {
            vm,
            current: start.fork(),
            timeline: Timeline::new(start),
            previous: None,
            explorer: None,
            reported_failure: None,
            programs,
            maps,
            breakpoints: Vec::new(),
            warnings: Vec::new(),
            is_interrupted: Box::new(|| false),
        }
    }

    /// The kind of machine being debugged.
    pub fn vm(&self) -> Vm {
        self.vm
    }

    /// The current step.
    pub fn step(&self) -> u64 {
        self.current.state().step
    }

    /// How many steps have been explored, and whether the run ends there.
    pub fn length(&self) -> (u64, bool) {
        (self.timeline.frontier, self.timeline.is_complete)
    }

    /// Runs ahead for at most `time`, without changing the current step. That leaves checkpoints,
    /// so the explored steps become quick to reach.
    pub fn explore_for(&mut self, time: Duration) {
        let start = Instant::now();
        while !self.timeline.is_complete && start.elapsed() < time {
            self.explore_to(self.timeline.frontier + BATCH);
        }
    }

    /// Runs ahead as far as `step`, without changing the current step.
    pub fn explore_to(&mut self, step: u64) {
        if step > self.timeline.frontier && !self.timeline.is_complete {
            let nearest = self.timeline.checkpoint(step);
            let explorer =
                self.explorer.take().filter(|it| it.state().step >= nearest.state().step);
            let mut explorer = explorer.unwrap_or_else(|| nearest.fork());
            self.timeline.advance(&mut *explorer, step, &mut |_| true);
            self.explorer = Some(explorer).filter(|_| !self.timeline.is_complete);
        }
    }

    /// The calls in the explored steps, in the order in which they start.
    pub fn calls(&self) -> &[CallNode] {
        &self.timeline.calls.nodes
    }

    /// How many external calls were left out of [`Self::calls`] because of its size limit.
    pub fn omitted_calls(&self) -> u64 {
        self.timeline.calls.omitted
    }

    /// The call stack at the step that caused the run to fail, innermost first. It is empty unless
    /// the run has been explored to its end and has failed.
    pub fn failure(&mut self) -> Vec<Frame> {
        self.failing_step()
            .map(|step| snapshot::frames_with_arguments(&*self.timeline.machine_at(step, None)))
            .unwrap_or_default()
    }

    /// The step of [`Self::failure`].
    pub fn failing_step(&self) -> Option<u64> {
        self.timeline.calls.failure.filter(|_| self.timeline.is_complete)
    }

    /// Each code or script that the run has reached so far.
    pub fn codes(&self) -> Vec<Rc<[u8]>> {
        self.programs.codes()
    }

    /// Whether any code is known to have source lines.
    pub fn has_sources(&self) -> bool {
        self.maps.iter().any(|map| map.statements().next().is_some())
    }

    /// Whether any code that has run so far has source lines.
    pub fn has_run_source_lines(&self) -> bool {
        (0..).map_while(|id| self.program(id)).any(|it| it.map.statements().next().is_some())
    }

    /// Profiles the whole run. The current step does not change.
    pub fn profile(&self) -> Profile {
        Profile::of(self.vm, self.timeline.checkpoint(0).fork())
    }

    /// The machine at the current step, with the variables of one frame. Frame 0 is the innermost.
    pub fn snapshot(&self, frame: usize) -> Snapshot {
        Snapshot::new(self.vm, &*self.current, self.previous.as_deref(), frame)
    }

    pub(crate) fn result(&self) -> Option<RunResult> {
        self.current.result()
    }

    pub(crate) fn program(&self, id: usize) -> Option<Rc<Program>> {
        self.programs.get(id)
    }

    /// Parses a breakpoint: a pc, an opcode, `FILE:LINE`, `write`, `event`, `revert` or `fault`.
    pub fn breakpoint(&self, text: &str) -> Result<Breakpoint, String> {
        Breakpoint::parse(text, self.vm, &self.maps)
    }

    /// Adds a breakpoint, or removes it if it is already set.
    pub(crate) fn toggle(&mut self, breakpoint: Breakpoint) {
        match self.breakpoints.iter().position(|it| *it == breakpoint) {
            Some(index) => _ = self.breakpoints.remove(index),
            None => self.breakpoints.push(breakpoint),
        }
    }

    /// Goes to a step, or to the end if that comes first.
    pub fn go_to(&mut self, step: u64) -> Stop {
        while !self.timeline.is_complete && step.saturating_sub(self.timeline.frontier) > BATCH {
            self.explore_to(self.timeline.frontier + BATCH);
            if (self.is_interrupted)() {
                self.go_to(self.timeline.frontier);
                return Stop::Interrupted;
            }
        }
        self.explore_to(step);
        let step = step.min(self.timeline.frontier);
        if step != self.step() {
            // Dropped first, as a machine may be large.
            self.previous = None;
            self.current = self.timeline.machine_at(step.saturating_sub(1), Some(&*self.current));
            self.previous = (step > 0).then(|| self.current.fork());
            self.timeline.advance(&mut *self.current, step, &mut |_| true);
        }
        if self.current.state().has_ended() { Stop::End } else { Stop::Arrived }
    }

    /// Steps one instruction, entering any call.
    pub fn step_instruction(&mut self, direction: Direction) -> Stop {
        match direction {
            Direction::Forward => self.go_to(self.step() + 1),
            Direction::Back => {
                self.step().checked_sub(1).map_or(Stop::Start, |step| self.go_to(step))
            }
        }
    }

    /// Steps into, over or out, or continues. Stops early at a breakpoint.
    pub fn step_by(&mut self, kind: StepKind, direction: Direction) -> Stop {
        let state = self.current.state();
        let has_sources = self.has_sources();
        // Compiler-generated helpers count as part of the line that calls them.
        let own = state.stack.iter().rposition(|it| !it.is_helper);
        let height = state.stack.len();
        let own_height = own.map_or(0, |index| index + 1);
        let is_dispatched =
            |index: usize| state.stack[index - 1].is_dispatcher_of(&state.stack[index]);
        let outer_height =
            own_height - (1..own_height).rev().take_while(|&it| is_dispatched(it)).count();
        let has_line = own.is_some_and(|index| state.stack[index].has_line);
        let is_in_line = |it: &ExecutionState| it.stack.last().is_some_and(|top| top.has_line);
        let is_forward = direction == Direction::Forward;
        let is_there = |it: &ExecutionState| match kind {
            StepKind::Continue => false,
            StepKind::Into => it.starts_line || !has_sources,
            StepKind::Over if has_sources && !has_line => it.starts_line,
            StepKind::Over if has_sources => {
                let has_returned = is_forward && it.stack.len() < own_height && is_in_line(it);
                has_returned || (it.starts_line && it.stack.len() <= own_height)
            }
            StepKind::Over | StepKind::OverInstruction => it.stack.len() <= height || height == 0,
            StepKind::Out => it.stack.len() < outer_height,
        };
        let breakpoints = self.breakpoints.clone();
        let find = &mut |it: &ExecutionState, found: &mut dyn FnMut(u64, Option<usize>)| {
            if is_there(it) {
                found(it.step, None);
            }
            for (index, breakpoint) in breakpoints.iter().enumerate() {
                breakpoint.hit(it).into_iter().for_each(|step| found(step, Some(index)));
            }
        };
        match self.search(direction, self.step(), find) {
            Ok((step, breakpoint)) => {
                let stop = self.go_to(step);
                if breakpoint.is_some_and(|index| breakpoints[index].is_failure()) {
                    self.reported_failure = Some(step);
                }
                breakpoint.map_or(stop, |index| Stop::Breakpoint(breakpoints[index].clone()))
            }
            Err((step, stop)) => {
                self.go_to(step);
                stop
            }
        }
    }

    /// The breakpoint that matches at step 0, if the session is there. Moves check only the steps
    /// that they go to, so they never report this one.
    pub fn breakpoint_at_start(&self) -> Option<&Breakpoint> {
        self.breakpoints
            .iter()
            .find(|it| self.step() == 0 && it.hit(self.current.state()).is_some())
    }

    /// Goes back to the step that gave a [`Row`](crate::Row)'s `slot` its present value. Returns
    /// false, and stays where it is, if no step so far did.
    pub fn go_to_write(&mut self, slot: &str) -> bool {
        /// The most writes that are skipped because they were reverted, or changed only another
        /// variable in the same slot.
        const TRIES: usize = 256;
        let whole = slot.split(PART_OF_SLOT).next().unwrap_or_default();
        let keys: Vec<_> = whole.split(',').filter_map(|key| const_hex::decode(key).ok()).collect();
        let origin = self.step();
        let mut before = origin + 1;
        let mut standing = origin;
        for _ in 0..TRIES {
            let find = &mut |it: &ExecutionState, found: &mut dyn FnMut(u64, Option<usize>)| {
                if it.last.written.iter().any(|key| keys.contains(key)) {
                    found(it.step, None);
                }
            };
            let Ok((step, _)) = self.search(Direction::Back, before, find) else { break };
            self.go_to(step);
            before = step;
            if self.is_undone_by(standing) {
                continue;
            }
            let mut rows = self.snapshot(0).scopes.into_iter().flat_map(|it| it.rows);
            if rows.find(|row| row.slot.as_deref() == Some(slot)).is_none_or(|row| row.is_changed) {
                return true;
            }
            standing = step;
        }
        self.go_to(origin);
        false
    }

    /// Whether a call that is active at the current step fails before `step`.
    fn is_undone_by(&mut self, step: u64) -> bool {
        let mut inner_calls = 0_usize;
        let mut is_undone = false;
        self.timeline.advance(&mut *self.current.fork(), step, &mut |state| {
            for event in &state.last.call_events {
                match event {
                    CallEvent::Enter(_) => inner_calls += 1,
                    CallEvent::Exit { .. } if inner_calls > 0 => inner_calls -= 1,
                    CallEvent::Exit { failure, .. } => is_undone |= failure.is_some(),
                }
            }
            !is_undone
        });
        is_undone
    }

    /// Finds the nearest step to `origin` that `find` reports. If there is none, the error holds
    /// the step at which the search ended, and why.
    fn search(
        &mut self,
        direction: Direction,
        origin: u64,
        find: Finder<'_>,
    ) -> Result<Found, (u64, Stop)> {
        let mut best: Option<Found> = None;
        if direction == Direction::Forward {
            // A failure breakpoint stops before the failing instruction, so a match at the origin
            // counts, unless the session has just stopped for it.
            let first = origin + u64::from(self.reported_failure == Some(origin));
            let mut machine = self.current.fork();
            while !machine.state().has_ended() {
                let until = machine.state().step + BATCH;
                self.timeline.advance(&mut *machine, until, &mut |state| {
                    find(state, &mut |step, cause| {
                        if step >= first && best.is_none_or(|it| step <= it.0) {
                            best = Some((step, cause));
                        }
                    });
                    best.is_none()
                });
                if let Some(found) = best {
                    return Ok(found);
                }
                if !machine.state().has_ended() && (self.is_interrupted)() {
                    return Err((machine.state().step, Stop::Interrupted));
                }
            }
            return Err((machine.state().step, Stop::End));
        }
        let mut until = origin;
        loop {
            let mut machine = self.timeline.checkpoint(until.saturating_sub(1)).fork();
            let start = machine.state().step;
            let mut look = |state: &ExecutionState| {
                find(state, &mut |step, cause| {
                    if step < origin && best.is_none_or(|it| step >= it.0) {
                        best = Some((step, cause));
                    }
                });
                true
            };
            look(machine.state());
            self.timeline.advance(&mut *machine, until, &mut look);
            match best {
                Some(found) => return Ok(found),
                None if start == 0 => return Err((0, Stop::Start)),
                None if (self.is_interrupted)() => return Err((start, Stop::Interrupted)),
                None => until = start,
            }
        }
    }
}

/// A step to stop at, and the index of the breakpoint that matched, if one did.
type Found = (u64, Option<usize>);

/// Given the state after a step, reports each step to stop at: that step, or the one before it.
type Finder<'a> = &'a mut dyn FnMut(&ExecutionState, &mut dyn FnMut(u64, Option<usize>));
