//! A run's position and the effects of its last step, in the same form for every machine.
//!
//! Each machine's adapter updates an [`ExecutionState`] after every instruction. Breakpoints,
//! stepping, the call tree and the profiler read only that, so they know nothing of the machines.
//!
//! A *site* is an entry of the source map: a range of source text and its function. Source maps of
//! optimised code have gaps and misattributions, so a [`StackFrame`] tracks its current site as it
//! runs instead of looking it up by pc.

use std::rc::Rc;

use crate::{
    program::Program,
    source::{Site, Span},
    text::printable,
};

/// A frame of the debugger's call stack: a call that the machine made or, on the EVM, a call of an
/// internal function that was inferred from the source map.
#[derive(Clone)]
pub(crate) struct StackFrame {
    pub program: Rc<Program>,
    /// The depth of the machine's call that this frame runs in.
    pub depth: usize,
    /// The next instruction. In a caller, the instruction that made the call.
    pub pc: usize,
    /// The selector or offset through which the contract was called. See [`Program::entries`].
    pub entry: Option<u32>,
    /// The frame's current site. It stays in effect through generated code that has no site.
    pub site: Option<u32>,
    /// Whether the frame has reached no site of its own yet, as in a compiler-generated helper.
    /// `site` is then the caller's.
    pub is_helper: bool,
    /// Whether the frame has reached a statement.
    pub has_line: bool,
    /// The site that covers the frame's whole function.
    function_site: Option<u32>,
    /// The first site reached. It belongs to the frame's function, or to one inlined at its start.
    first: Option<u32>,
    /// Set while the frame runs code that it shares with another function: a site of that other
    /// function, whose sites are ignored meanwhile.
    shared_site: Option<u32>,
}

impl StackFrame {
    pub(crate) fn new(program: Rc<Program>, depth: usize, entry: Option<u32>) -> Self {
        Self {
            program,
            depth,
            pc: 0,
            entry,
            site: None,
            is_helper: false,
            has_line: false,
            function_site: None,
            first: None,
            shared_site: None,
        }
    }

    /// A new frame for an internal function that this one calls.
    pub(crate) fn callee(&self) -> Self {
        Self {
            is_helper: true,
            has_line: false,
            function_site: None,
            first: None,
            shared_site: None,
            ..self.clone()
        }
    }

    /// Notes a jump that is not a call. solc's optimiser merges identical code from several
    /// functions and attributes it to the first of them, so a jump can appear to land in another
    /// function.
    pub(crate) fn note_jump(&mut self, pc: usize) {
        let index = self.program.map.site_at(pc);
        let is_foreign = |site: &Site| {
            let is_tail_call = self.has_line && !site.is_statement;
            let is_own =
                self.is_within(self.site, site) || self.is_within(self.function_site, site);
            match self.is_helper {
                true => self.program.only_returns(pc),
                false => self.site.is_some() && !(is_own || is_tail_call || site.is_modifier),
            }
        };
        self.shared_site = index.filter(|_| self.program.site(index).is_some_and(is_foreign));
    }

    fn is_within(&self, index: Option<u32>, site: &Site) -> bool {
        self.program.site(index).is_some_and(|it| it.function == site.function)
    }

    /// Moves the frame to `pc`. Returns whether that starts a new source line.
    #[inline]
    pub(crate) fn go_to(&mut self, pc: usize) -> bool {
        self.pc = pc;
        let index = self.program.map.site_at(pc);
        if index.is_none() || (index == self.site && !self.is_helper) {
            return false;
        }
        let Some(site) = self.program.site(index).filter(|it| it.is_statement || !self.has_line)
        else {
            return false;
        };
        if self.is_within(self.shared_site, site) {
            return false;
        }
        if !site.is_statement && !site.is_modifier {
            self.function_site = index;
        }
        self.first = self.first.or(index);
        let stays = self.has_line
            && self
                .span()
                .zip(site.span.as_ref())
                .is_some_and(|(old, new)| old.shares_line_with(new));
        self.site = index;
        self.is_helper = false;
        self.has_line = site.is_statement;
        site.is_statement && !stays
    }

    /// The site that the next instruction was compiled from. Unlike `site`, this is never carried
    /// over from an earlier instruction.
    pub(crate) fn origin(&self) -> Option<u32> {
        // The implicit `STOP` or `RET` past the end of the code has no site.
        if self.pc >= self.program.code.len() {
            return self.site;
        }
        let index = self.program.map.origin_at(self.pc);
        index.filter(|_| {
            self.program.site(index).is_some_and(|it| !self.is_within(self.shared_site, it))
        })
    }

    /// A site of the frame's own function, as opposed to one inlined into it. `None` for the
    /// outermost frame of an external call, whose function follows from `entry`.
    pub(crate) fn own_function(&self, is_outermost: bool) -> Option<u32> {
        self.function_site.or(self.first).filter(|_| !is_outermost)
    }

    pub(crate) fn site(&self) -> Option<&Site> {
        self.program.site(self.site)
    }

    pub(crate) fn span(&self) -> Option<&Span> {
        self.site()?.span.as_ref()
    }

    pub(crate) fn opcode(&self) -> u8 {
        self.program.opcode(self.pc)
    }

    pub(crate) fn name(&self) -> String {
        self.name_at(self.site)
    }

    /// The frame's display name when it is at this site.
    pub(crate) fn name_at(&self, site: Option<u32>) -> String {
        let Program { name, entries, vm, .. } = &*self.program;
        printable(&match (self.program.site(site), self.entry) {
            (Some(site), _) if !self.is_getter(site) => site.function.to_string(),
            (_, Some(entry)) if let Some(function) = entries.get(&entry) => {
                format!("{name}.{function}")
            }
            (_, Some(selector)) if vm.dialect().is_none() => format!("{name}.{selector:#010x}"),
            (_, Some(offset @ 1..)) => format!("{name}@{offset}"),
            _ => name.clone(),
        })
    }

    /// Whether this is the generated getter of a public variable, which lies in no source function.
    fn is_getter(&self, site: &Site) -> bool {
        let is_declared = self.entry.is_some_and(|entry| self.program.entries.contains_key(&entry));
        is_declared && !site.function.contains('.')
    }

    /// Whether this frame only selects a function and forwards its arguments. Such frames are
    /// hidden.
    pub(crate) fn is_dispatcher_of(&self, callee: &Self) -> bool {
        let is_its_entry = || {
            self.program.id == callee.program.id
                && self.program.map.variables_at(self.pc).is_some_and(|it| !it.has_lines)
                && callee.site().is_some_and(|site| self.is_within(self.site, site))
                && self.site != callee.site
        };
        !self.has_line && (self.depth == callee.depth || is_its_entry())
    }
}

/// The start or the end of an external call.
#[derive(Clone)]
pub(crate) enum CallEvent {
    /// The label is formatted lazily, since few calls are ever shown.
    Enter(Rc<dyn Fn() -> String>),
    Exit {
        result: Rc<dyn Fn() -> String>,
        failure: Option<Failure>,
        gas: Option<u64>,
    },
}

/// Where the cause of a failed call lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure {
    /// In the call itself.
    Own,
    /// In the last call that it made, whose failure it passed on.
    Propagated,
    /// At the last `THROW` that was not a rethrow.
    Rethrown,
}

/// What a step did.
#[derive(Clone, Default)]
pub(crate) struct Effects {
    pub gas: u64,
    /// Negative if state gas came back.
    pub state_gas: i64,
    /// The storage keys written, each prefixed with its contract.
    pub written: Vec<Vec<u8>>,
    pub has_event: bool,
    /// Whether the step was a `REVERT` or a `THROW`.
    pub has_reverted: bool,
    /// Whether the step rethrew what an earlier step had thrown.
    pub has_rethrown: bool,
    pub fault: Option<String>,
    pub call_events: Vec<CallEvent>,
}

/// The call stack after a step, and what that step did.
#[derive(Clone, Default)]
pub(crate) struct ExecutionState {
    /// How many steps have been taken.
    pub step: u64,
    /// The call stack, outermost first. It is empty once the run has ended.
    pub stack: Vec<StackFrame>,
    /// How many frames at the bottom of `stack` were already there before the last step.
    pub unchanged_frames: usize,
    /// Whether the next instruction starts a source line.
    pub starts_line: bool,
    /// The gas so far, without state gas.
    pub gas_used: u64,
    /// The EVM's state gas so far, under rules that have it. Unlike `gas_used`, it can fall.
    pub state_gas: Option<u64>,
    pub last: Effects,
}

impl ExecutionState {
    #[inline]
    pub(crate) fn begin_step(&mut self) {
        let last = &mut self.last;
        last.state_gas = 0;
        last.has_event = false;
        last.has_reverted = false;
        last.fault = None;
        last.written.clear();
        last.call_events.clear();
        self.unchanged_frames = self.stack.len();
        self.step += 1;
    }

    #[inline]
    pub(crate) fn set_gas_used(&mut self, total: u64) {
        (self.last.gas, self.gas_used) =
            (total.saturating_sub(self.gas_used), total.max(self.gas_used));
    }

    pub(crate) fn set_state_gas(&mut self, total: u64) {
        let before = self.state_gas.replace(total).unwrap_or(0);
        self.last.state_gas += total.wrapping_sub(before).cast_signed();
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        self.stack.truncate(length);
        self.unchanged_frames = self.unchanged_frames.min(length);
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.stack.is_empty()
    }

    pub(crate) fn size(&self) -> usize {
        size_of_val(&self.stack[..])
    }

    /// The frames to show, innermost first. Helpers and dispatchers are hidden, and a Solidity
    /// modifier gets a frame above the function that it modifies.
    pub(crate) fn visible(&self) -> Vec<VisibleFrame> {
        let mut visible: Vec<VisibleFrame> = Vec::new();
        for (height, frame) in self.stack.iter().enumerate() {
            if let (Some(caller), true) = (visible.last_mut(), frame.is_helper) {
                caller.frame.pc = frame.pc;
                continue;
            }
            visible.pop_if(|caller| caller.frame.is_dispatcher_of(frame));
            if frame.function_site.is_some() && frame.site().is_some_and(|it| it.is_modifier) {
                let modified = StackFrame { site: frame.function_site, ..frame.clone() };
                visible.push(VisibleFrame { frame: modified, height });
            }
            visible.push(VisibleFrame { frame: frame.clone(), height });
        }
        visible.reverse();
        visible
    }
}

/// A frame as it is shown.
pub(crate) struct VisibleFrame {
    pub frame: StackFrame,
    /// The index of the frame in [`ExecutionState::stack`] that it stands for.
    pub height: usize,
}
