//! Moving about in a run.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use crate::{
    Breakpoint, CallNode, Frame, Snapshot, Vm,
    machine::{Ending, Machine},
    profile::Profile,
    program::{Catalogue, Program},
    snapshot::{self, PART_OF_SLOT},
    source::SourceMap,
    timeline::Timeline,
    trail::{Crossing, Trail},
};

/// A long run is taken so many steps at a time, with a look at the clock or the user between.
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
    /// To another line, in whatever call. Without sources, one instruction.
    Into,
    /// To another line of this call or of its callers. Without sources, as [`Self::OverInstruction`].
    Over,
    /// One instruction, with all of any call that it makes.
    OverInstruction,
    /// To this call's caller.
    Out,
    /// To the end, or the start.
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
    /// For the user, unless it is what was asked for.
    pub(crate) fn remark(&self) -> String {
        match self {
            Self::Breakpoint(breakpoint) => format!("Stopped at the breakpoint {breakpoint}."),
            Self::Interrupted => "Paused.".to_owned(),
            Self::Arrived | Self::Start | Self::End => String::new(),
        }
    }
}

/// A run, and a step in it. At step N, N instructions have run.
pub struct Session {
    vm: Vm,
    timeline: Timeline,
    current: Box<dyn Machine>,
    /// One step before that.
    previous: Option<Box<dyn Machine>>,
    /// At the timeline's frontier or before it.
    explorer: Option<Box<dyn Machine>>,
    /// The step at which a move last stopped for a revert or a fault.
    reported_failure: Option<u64>,
    catalogue: Rc<Catalogue>,
    pub(crate) maps: Vec<Rc<SourceMap>>,
    /// Where moves stop.
    pub breakpoints: Vec<Breakpoint>,
    /// What was wrong with the sources, for a front end to show.
    pub warnings: Vec<String>,
    /// Is asked now and then during a long move whether to give up.
    pub(crate) is_interrupted: Box<dyn FnMut() -> bool>,
}

impl Session {
    pub(crate) fn new(
        vm: Vm,
        start: Box<dyn Machine>,
        catalogue: Rc<Catalogue>,
        maps: Vec<Rc<SourceMap>>,
    ) -> Self {
        Self {
            vm,
            current: start.fork(),
            timeline: Timeline::new(start),
            previous: None,
            explorer: None,
            reported_failure: None,
            catalogue,
            maps,
            breakpoints: Vec::new(),
            warnings: Vec::new(),
            is_interrupted: Box::new(|| false),
        }
    }

    /// Its machine.
    pub fn vm(&self) -> Vm {
        self.vm
    }

    /// Where it is.
    pub fn step(&self) -> u64 {
        self.current.trail().step
    }

    /// How many steps are known, and whether those are all.
    pub fn length(&self) -> (u64, bool) {
        (self.timeline.frontier, self.timeline.is_complete)
    }

    /// Runs ahead for so long at most, which makes the steps that it passes quick to reach.
    pub fn explore_for(&mut self, time: Duration) {
        let start = Instant::now();
        while !self.timeline.is_complete && start.elapsed() < time {
            self.explore_to(self.timeline.frontier + BATCH);
        }
    }

    /// Likewise, up to a step.
    pub fn explore_to(&mut self, step: u64) {
        if step > self.timeline.frontier && !self.timeline.is_complete {
            let nearest = self.timeline.checkpoint(step);
            let explorer =
                self.explorer.take().filter(|it| it.trail().step >= nearest.trail().step);
            let mut explorer = explorer.unwrap_or_else(|| nearest.fork());
            self.timeline.advance(&mut *explorer, step, &mut |_| true);
            self.explorer = Some(explorer).filter(|_| !self.timeline.is_complete);
        }
    }

    /// The calls of the known steps, in the order in which they start.
    pub fn calls(&self) -> &[CallNode] {
        &self.timeline.calls.nodes
    }

    /// How many more calls to contracts there are.
    pub fn omitted_calls(&self) -> u64 {
        self.timeline.calls.omitted
    }

    /// If the run is known to fail, the calls at the step that was the cause, innermost first.
    pub fn failure(&mut self) -> Vec<Frame> {
        let failure = self.timeline.calls.failure.filter(|_| self.timeline.is_complete);
        failure
            .map(|step| snapshot::frames(self.timeline.machine_at(step, None).trail()))
            .unwrap_or_default()
    }

    /// Whether any code is known to have source lines.
    pub fn has_sources(&self) -> bool {
        self.maps.iter().any(|map| map.statements().next().is_some())
    }

    /// Whether any code that has run so far has source lines.
    pub fn has_run_source_lines(&self) -> bool {
        (0..).map_while(|id| self.program(id)).any(|it| it.map.statements().next().is_some())
    }

    /// Runs all of it.
    pub fn profile(&self) -> Profile {
        Profile::of(self.vm, self.timeline.checkpoint(0).fork())
    }

    /// The machine now, with the variables of one of its frames; the innermost is number 0.
    pub fn snapshot(&self, frame: usize) -> Snapshot {
        Snapshot::new(self.vm, &*self.current, self.previous.as_deref(), frame)
    }

    pub(crate) fn ending(&self) -> Option<Ending> {
        self.current.ending()
    }

    pub(crate) fn program(&self, id: usize) -> Option<Rc<Program>> {
        self.catalogue.get(id)
    }

    /// Reads a pc, an opcode, `FILE:LINE`, `write`, `event`, `revert` or `fault`.
    pub fn breakpoint(&self, text: &str) -> Result<Breakpoint, String> {
        Breakpoint::parse(text, self.vm, &self.maps)
    }

    /// Adds it, or removes it if it is there.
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
        if self.current.trail().has_ended() { Stop::End } else { Stop::Arrived }
    }

    /// One instruction, into any call.
    pub fn step_instruction(&mut self, direction: Direction) -> Stop {
        match direction {
            Direction::Forward => self.go_to(self.step() + 1),
            Direction::Back => {
                self.step().checked_sub(1).map_or(Stop::Start, |step| self.go_to(step))
            }
        }
    }

    /// Moves, and stops at breakpoints.
    pub fn step_by(&mut self, stride: StepKind, direction: Direction) -> Stop {
        let trail = self.current.trail();
        let has_sources = self.has_sources();
        // The compiler's own functions are part of the line that calls them.
        let own = trail.stack.iter().rposition(|it| !it.is_borrowing);
        let (height, own_height) = (trail.stack.len(), own.map_or(0, |index| index + 1));
        let is_dispatched =
            |index: usize| trail.stack[index - 1].is_dispatcher_of(&trail.stack[index]);
        let outer_height =
            own_height - (1..own_height).rev().take_while(|&it| is_dispatched(it)).count();
        let has_line = own.is_some_and(|index| trail.stack[index].has_line);
        let is_in_line = |it: &Trail| it.stack.last().is_some_and(|top| top.has_line);
        let is_forward = direction == Direction::Forward;
        let is_there = |it: &Trail| match stride {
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
        let find = &mut |it: &Trail, found: &mut dyn FnMut(u64, Option<usize>)| {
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

    /// The breakpoint that holds at the start, where no move has come to look.
    pub fn breakpoint_at_start(&self) -> Option<&Breakpoint> {
        self.breakpoints
            .iter()
            .find(|it| self.step() == 0 && it.hit(self.current.trail()).is_some())
    }

    /// Goes to the step that gave a [`Row`](crate::Row)'s `slot` its value. Tells whether this run did.
    pub fn go_to_write(&mut self, slot: &str) -> bool {
        /// Writes that were undone, or were of another part of the slot, are passed over, up to so many.
        const TRIES: usize = 256;
        let whole = slot.split(PART_OF_SLOT).next().unwrap_or_default();
        let keys: Vec<_> = whole.split(',').filter_map(|key| const_hex::decode(key).ok()).collect();
        let origin = self.step();
        let (mut before, mut standing) = (origin + 1, origin);
        for _ in 0..TRIES {
            let find = &mut |it: &Trail, found: &mut dyn FnMut(u64, Option<usize>)| {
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

    /// Whether a call that is under way now fails before that step.
    fn is_undone_by(&mut self, step: u64) -> bool {
        let (mut inner_calls, mut is_undone) = (0_usize, false);
        self.timeline.advance(&mut *self.current.fork(), step, &mut |trail| {
            for crossing in &trail.last.crossings {
                match crossing {
                    Crossing::Enter(_) => inner_calls += 1,
                    Crossing::Exit { .. } if inner_calls > 0 => inner_calls -= 1,
                    Crossing::Exit { failure, .. } => is_undone |= failure.is_some(),
                }
            }
            !is_undone
        });
        is_undone
    }

    /// The nearest step to `origin` that `find` reports, with its breakpoint; or else how far the search came.
    fn search(
        &mut self,
        direction: Direction,
        origin: u64,
        find: Finder<'_>,
    ) -> Result<Found, (u64, Stop)> {
        let mut best: Option<Found> = None;
        if direction == Direction::Forward {
            // A failure is that of the next instruction, so one at the origin is still ahead.
            let first = origin + u64::from(self.reported_failure == Some(origin));
            let mut machine = self.current.fork();
            while !machine.trail().has_ended() {
                let until = machine.trail().step + BATCH;
                self.timeline.advance(&mut *machine, until, &mut |trail| {
                    find(trail, &mut |step, cause| {
                        if step >= first && best.is_none_or(|it| step <= it.0) {
                            best = Some((step, cause));
                        }
                    });
                    best.is_none()
                });
                if let Some(found) = best {
                    return Ok(found);
                }
                if !machine.trail().has_ended() && (self.is_interrupted)() {
                    return Err((machine.trail().step, Stop::Interrupted));
                }
            }
            return Err((machine.trail().step, Stop::End));
        }
        let mut until = origin;
        loop {
            let mut machine = self.timeline.checkpoint(until.saturating_sub(1)).fork();
            let start = machine.trail().step;
            let mut look = |trail: &Trail| {
                find(trail, &mut |step, cause| {
                    if step < origin && best.is_none_or(|it| step >= it.0) {
                        best = Some((step, cause));
                    }
                });
                true
            };
            look(machine.trail());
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

/// A step, and the index of the breakpoint that it is at.
type Found = (u64, Option<usize>);

/// Reports the steps worth stopping at that a trail shows: its own, or the one before.
type Finder<'a> = &'a mut dyn FnMut(&Trail, &mut dyn FnMut(u64, Option<usize>));
