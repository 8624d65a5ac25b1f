//! Legacy's count of items, which is consensus with all its slips.
//!
//! Most instructions adjust a running figure. Those that may drop a compound make it an estimate, and
//! an estimate above the limit is replaced by a true count. Some instructions add items that the figure
//! misses, and some ignore the verdict.

use pila_neo_format::legacy::*;

use super::Vm;
use crate::{Fault, ITEM_LIMIT, fault::require};

const LIMIT: i32 = ITEM_LIMIT as i32;

/// The most that a change takes off the figure, beyond one for each item that left the stack.
const MAX_FIXED_FALL: usize = 2;
/// A change that forces a true count.
pub(super) const RECOUNT: i32 = i32::MAX;

#[derive(Clone, Default)]
pub(super) struct ItemCount {
    figure: i32,
    is_estimate: bool,
    /// True counts made, each of which marks the compounds that it meets with its number.
    counts: u32,
}

impl ItemCount {
    /// How far the figure may fall and rise with nothing but addition to be done.
    #[inline(always)]
    pub(super) fn leeway(&self) -> Option<(usize, usize)> {
        (self.figure <= LIMIT).then(|| (self.figure as usize, (LIMIT - self.figure) as usize))
    }

    #[inline(always)]
    pub(super) fn note(&mut self, change: i32, is_estimate: bool) {
        self.is_estimate |= is_estimate;
        self.figure = Some(self.figure.wrapping_add(change))
            .filter(|&figure| figure >= 0)
            .unwrap_or(i32::MAX);
    }
}

/// What an instruction does to the count.
#[derive(Clone, Copy)]
pub(super) enum Tally {
    Unchanged,
    /// A change, and a fault if that passes the limit.
    Checked(i32),
    CheckedEstimate(i32),
    /// A change whose verdict is ignored.
    Exact(i32),
    Estimate(i32),
}

impl Tally {
    /// For the instructions whose change is fixed. The others see to the count themselves.
    #[inline(always)]
    pub(super) fn of(opcode: u8) -> Self {
        match opcode {
            ..=PUSH16 | DUPFROMALTSTACK | DEPTH | DUP | OVER | TUCK | NEWMAP => Self::Checked(1),
            SYSCALL | SETITEM | APPEND | VALUES => Self::CheckedEstimate(RECOUNT),
            XSWAP
            | ROLL
            | CAT
            | LEFT
            | RIGHT
            | AND..=XOR
            | ADD..=SHR
            | NUMEQUAL..=MAX
            | CHECKSIG => Self::Exact(-1),
            SUBSTR | WITHIN | VERIFY => Self::Exact(-2),
            RET | APPCALL | TAILCALL | NOT => Self::Estimate(0),
            DROP | NIP | EQUAL | BOOLAND | BOOLOR | PICKITEM | REVERSE | HASKEY | THROWIFNOT => {
                Self::Estimate(-1)
            }
            XDROP => Self::Estimate(-2),
            _ => Self::Unchanged,
        }
    }
}

impl Vm {
    #[inline(always)]
    pub(super) fn tally(&mut self, tally: Tally) -> Result<(), Fault> {
        let (change, is_estimate, is_checked) = match tally {
            Tally::Unchanged => return Ok(()),
            Tally::Checked(change) => (change, false, true),
            Tally::CheckedEstimate(change) => (change, true, true),
            Tally::Exact(change) => (change, false, false),
            Tally::Estimate(change) => (change, true, false),
        };
        self.count.note(change, is_estimate);
        if self.count.figure > LIMIT && self.count.is_estimate {
            self.count.figure = self.count_items().try_into().unwrap_or(i32::MAX);
            self.count.is_estimate = self.count.figure > LIMIT;
        }
        require(!is_checked || self.count.figure <= LIMIT, || Fault::TooManyItems)
    }

    /// Each place on a stack or in a compound counts one, and a map's keys count nothing.
    ///
    /// Millions of items can have gone uncounted. No instruction takes more off the figure than the
    /// stacks hold, so counting stops once it is that far above the limit: the next change to the
    /// figure then leads to a new count, just as it would from the true number.
    #[inline(never)]
    fn count_items(&mut self) -> usize {
        if self.contexts.is_empty() {
            return 0;
        }
        self.count.counts = self.count.counts.wrapping_add(1).max(1);
        let roots = self.stack.all().iter().chain(self.alt_stack.all());
        let mut pending: Vec<_> = roots.copied().filter(|item| item.is_compound()).collect();
        let mut count = self.stack.height + self.alt_stack.height;
        let enough = ITEM_LIMIT + count + MAX_FIXED_FALL;
        while let Some(item) = pending.pop().filter(|_| count <= enough) {
            if self
                .heap
                .tally(item)
                .is_some_and(|mark| std::mem::replace(mark, self.count.counts) != self.count.counts)
            {
                count += self.heap.compounds_in(item, &mut pending);
            }
        }
        count
    }
}
