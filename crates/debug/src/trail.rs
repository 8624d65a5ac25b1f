//! Where a run is, and what its last step did, in the same terms for every machine.

use std::rc::Rc;

use crate::{
    program::Program,
    source::{Site, Span},
    text::printable,
};

/// A call under way: one of the machine's own, or on the EVM a function of the source.
#[derive(Clone)]
pub(crate) struct Activation {
    pub program: Rc<Program>,
    /// That of the machine's call in which it runs.
    pub depth: usize,
    /// Its next instruction; while it waits, the one that called.
    pub pc: usize,
    /// See [`Program::entries`].
    pub entry: Option<u32>,
    /// The last site that tells where it is. Much of a compiler's code has none of its own.
    pub site: Option<u32>,
    /// It has met no site yet, and has its caller's.
    pub is_borrowing: bool,
    /// It has met a statement.
    pub has_line: bool,
}

impl Activation {
    pub(crate) fn new(program: Rc<Program>, depth: usize, entry: Option<u32>) -> Self {
        Self { program, depth, pc: 0, entry, site: None, is_borrowing: false, has_line: false }
    }

    /// Moves it, and tells whether that starts a line.
    #[inline]
    pub(crate) fn go_to(&mut self, pc: usize) -> bool {
        self.pc = pc;
        let index = self.program.map.site_at(pc);
        if index.is_none() || (index == self.site && !self.is_borrowing) {
            return false;
        }
        let Some(site) = self.program.site(index).filter(|it| it.is_statement || !self.has_line)
        else {
            return false;
        };
        let stays = self.has_line
            && self
                .span()
                .zip(site.span.as_ref())
                .is_some_and(|(old, new)| old.shares_line_with(new));
        (self.site, self.is_borrowing, self.has_line) = (index, false, site.is_statement);
        site.is_statement && !stays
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
        let Program { name, entries, vm, .. } = &*self.program;
        printable(&match (self.site(), self.entry) {
            (Some(site), _) if !self.is_in_getter() => site.function.to_string(),
            (_, Some(entry)) if let Some(function) = entries.get(&entry) => {
                format!("{name}.{function}")
            }
            (_, Some(selector)) if vm.dialect().is_none() => format!("{name}.{selector:#010x}"),
            (_, Some(offset @ 1..)) => format!("{name}@{offset}"),
            _ => name.clone(),
        })
    }

    /// A public variable's code lies in no function of the source.
    fn is_in_getter(&self) -> bool {
        let is_declared = self.entry.is_some_and(|entry| self.program.entries.contains_key(&entry));
        is_declared && self.site().is_some_and(|site| !site.function.contains('.'))
    }

    /// Whether it only chooses a function and hands on its arguments, and so is no call to show.
    pub(crate) fn is_dispatcher_of(&self, callee: &Self) -> bool {
        self.depth == callee.depth && !self.has_line
    }
}

/// The start or the end of a call to a contract.
#[derive(Clone)]
pub(crate) enum Crossing {
    /// The text is made only for the few calls that are shown.
    Enter(Rc<dyn Fn() -> String>),
    Exit {
        result: Rc<dyn Fn() -> String>,
        /// A digest of what it failed with, to tell a failure that is passed on from a new one.
        failure: Option<u64>,
        gas: Option<u64>,
    },
}

/// What a step did.
#[derive(Clone, Default)]
pub(crate) struct Effects {
    pub gas: u64,
    /// The storage keys that it wrote, each with its contract first.
    pub written: Vec<Vec<u8>>,
    pub has_event: bool,
    /// It was a `REVERT` or a `THROW`.
    pub has_reverted: bool,
    pub fault: Option<String>,
    pub crossings: Vec<Crossing>,
}

#[derive(Clone, Default)]
pub(crate) struct Trail {
    /// How many have been taken.
    pub step: u64,
    /// Outermost first; empty at the end.
    pub stack: Vec<Activation>,
    /// How many of them were there before the last step.
    pub kept: usize,
    /// The next instruction is the first of a line.
    pub starts_line: bool,
    pub gas_used: u64,
    pub last: Effects,
}

impl Trail {
    #[inline]
    pub(crate) fn begin_step(&mut self) {
        let last = &mut self.last;
        (last.has_event, last.has_reverted, last.fault) = (false, false, None);
        last.written.clear();
        last.crossings.clear();
        self.kept = self.stack.len();
        self.step += 1;
    }

    #[inline]
    pub(crate) fn set_gas_used(&mut self, total: u64) {
        (self.last.gas, self.gas_used) =
            (total.saturating_sub(self.gas_used), total.max(self.gas_used));
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        self.stack.truncate(length);
        self.kept = self.kept.min(length);
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.stack.is_empty()
    }

    pub(crate) fn size(&self) -> usize {
        size_of_val(&self.stack[..])
    }

    /// The calls that a person would count, innermost first, each with the pc that is running in it.
    pub(crate) fn visible(&self) -> Vec<(&Activation, usize)> {
        let mut visible: Vec<(&Activation, usize)> = Vec::new();
        for activation in &self.stack {
            match visible.last_mut() {
                Some(caller) if activation.is_borrowing => caller.1 = activation.pc,
                Some(caller) if caller.0.is_dispatcher_of(activation) => {
                    *caller = (activation, activation.pc)
                }
                _ => visible.push((activation, activation.pc)),
            }
        }
        visible.reverse();
        visible
    }
}
