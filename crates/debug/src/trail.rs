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
    /// The heading of its function.
    home: Option<u32>,
    /// The first site that it met, which is of its own function or of one inlined at its start.
    first: Option<u32>,
    /// A site of a function that this stretch of code is only shared with.
    stranger: Option<u32>,
}

impl Activation {
    pub(crate) fn new(program: Rc<Program>, depth: usize, entry: Option<u32>) -> Self {
        let (site, home, stranger) = (None, None, None);
        Self {
            program,
            depth,
            pc: 0,
            entry,
            site,
            is_borrowing: false,
            has_line: false,
            home,
            first: None,
            stranger,
        }
    }

    /// A function of the source that it calls.
    pub(crate) fn callee(&self) -> Self {
        Self {
            is_borrowing: true,
            has_line: false,
            home: None,
            first: None,
            stranger: None,
            ..self.clone()
        }
    }

    /// Notes a jump that is no call. solc's optimiser lets functions share a stretch of code, and
    /// lays it to the first of them.
    pub(crate) fn land(&mut self, pc: usize) {
        let index = self.program.map.site_at(pc);
        let is_strange = |site: &Site| {
            let is_tail_call = self.has_line && !site.is_statement;
            let is_own = self.is_within(self.site, site) || self.is_within(self.home, site);
            match self.is_borrowing {
                true => self.program.only_returns(pc),
                false => self.site.is_some() && !(is_own || is_tail_call || site.is_modifier),
            }
        };
        self.stranger = index.filter(|_| self.program.site(index).is_some_and(is_strange));
    }

    fn is_within(&self, index: Option<u32>, site: &Site) -> bool {
        self.program.site(index).is_some_and(|it| it.function == site.function)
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
        if self.is_within(self.stranger, site) {
            return false;
        }
        if !site.is_statement && !site.is_modifier {
            self.home = index;
        }
        self.first = self.first.or(index);
        let stays = self.has_line
            && self
                .span()
                .zip(site.span.as_ref())
                .is_some_and(|(old, new)| old.shares_line_with(new));
        (self.site, self.is_borrowing, self.has_line) = (index, false, site.is_statement);
        site.is_statement && !stays
    }

    /// The site that its next instruction was compiled from. Unlike `site`, it is never one that was
    /// only met earlier.
    pub(crate) fn origin(&self) -> Option<u32> {
        // The stop that is implied after the code's end is no instruction of its own.
        if self.pc >= self.program.code.len() {
            return self.site;
        }
        let index = self.program.map.origin_at(self.pc);
        index.filter(|_| {
            self.program.site(index).is_some_and(|it| !self.is_within(self.stranger, it))
        })
    }

    /// A site of the function that it is a call of, and not of one that is inlined there. `None` for
    /// the outermost activation of a call to a contract, whose function follows from `entry`.
    pub(crate) fn own_function(&self, is_outermost: bool) -> Option<u32> {
        self.home.or(self.first).filter(|_| !is_outermost)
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

    /// The name that it has when it is at this site.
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

    /// A public variable's code lies in no function of the source.
    fn is_getter(&self, site: &Site) -> bool {
        let is_declared = self.entry.is_some_and(|entry| self.program.entries.contains_key(&entry));
        is_declared && !site.function.contains('.')
    }

    /// Whether it only chooses a function and hands on its arguments, and so is no call to show.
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

/// The start or the end of a call to a contract.
#[derive(Clone)]
pub(crate) enum Crossing {
    /// The text is made only for the few calls that are shown.
    Enter(Rc<dyn Fn() -> String>),
    Exit {
        result: Rc<dyn Fn() -> String>,
        failure: Option<Failure>,
        gas: Option<u64>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure {
    Own,
    /// It is that of the last call that it made.
    PassedOn,
    /// It is that of the last `THROW` which was no rethrow.
    Rethrown,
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
    /// It threw on what an earlier step had thrown.
    pub has_rethrown: bool,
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
    pub(crate) fn visible(&self) -> Vec<Activation> {
        let mut visible: Vec<Activation> = Vec::new();
        for activation in &self.stack {
            if let (Some(caller), true) = (visible.last_mut(), activation.is_borrowing) {
                caller.pc = activation.pc;
                continue;
            }
            visible.pop_if(|caller| caller.is_dispatcher_of(activation));
            if activation.home.is_some() && activation.site().is_some_and(|it| it.is_modifier) {
                visible.push(Activation { site: activation.home, ..activation.clone() });
            }
            visible.push(activation.clone());
        }
        visible.reverse();
        visible
    }
}
