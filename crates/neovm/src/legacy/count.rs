//! Legacy's item count. It is consensus, so this reproduces the reference VM's inaccuracies.
//!
//! Most instructions adjust a running total. Those that may drop a compound mark the total as an
//! estimate, and an estimate above the limit is replaced by a full recount. Some instructions add
//! items that the total misses, and some do not fault when it is over the limit.

use pila_neo_format::legacy::*;

use super::Vm;
use crate::{Fault, ITEM_LIMIT, Item, fault::require};

const LIMIT: i32 = ITEM_LIMIT as i32;

/// The most that an instruction subtracts from the total, beyond one for each item that left the
/// stack.
const MAX_FIXED_FALL: usize = 2;
/// A change that forces a recount.
pub(super) const RECOUNT: i32 = i32::MAX;

#[derive(Clone, Default)]
pub(super) struct ItemCount {
    pub total: i32,
    pub is_estimate: bool,
    /// Whether the total is known to be no less than a recount would give. That is so from a recount
    /// until the stepper or the host next acts.
    pub is_upper_bound: bool,
    /// Compounds whose contents the next recount includes, whether or not they can be reached.
    pub dropped: Vec<Item>,
    /// The number of recounts so far. Each recount marks the compounds that it visits with its
    /// number.
    recounts: u32,
}

impl ItemCount {
    #[inline(always)]
    fn note(&mut self, change: i32, is_estimate: bool) {
        self.is_estimate |= is_estimate;
        self.total =
            Some(self.total.wrapping_add(change)).filter(|&total| total >= 0).unwrap_or(i32::MAX);
    }
}

/// What an instruction does to the count.
#[derive(Clone, Copy)]
pub(super) enum Tally {
    Unchanged,
    /// A change that faults if the total then exceeds the limit.
    Checked(i32),
    CheckedEstimate(i32),
    /// A change that never faults.
    Exact(i32),
    Estimate(i32),
}

impl Tally {
    /// The effect of an instruction whose change is fixed. The others update the count themselves.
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
    /// The item count, and whether it is an estimate.
    pub fn item_count(&self) -> (i32, bool) {
        (self.count.total, self.count.is_estimate)
    }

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
        if self.count.total > LIMIT && self.count.is_estimate {
            self.count.total = self.count_items().try_into().unwrap_or(i32::MAX);
            self.count.is_estimate = self.count.total > LIMIT;
            self.count.is_upper_bound = self.count.total <= LIMIT;
        }
        require(!is_checked || self.count.total <= LIMIT, || Fault::TooManyItems)
    }

    /// Recounts. Each item on a stack or in a compound counts one, except for a map's keys.
    ///
    /// Millions of items may have gone uncounted, so the recount stops early. No instruction
    /// subtracts more from the total than the stacks hold. Once the count is that far above the
    /// limit, the next change triggers another recount, just as it would from the true number.
    #[inline(never)]
    pub(super) fn count_items(&mut self) -> usize {
        if self.contexts.is_empty() {
            return 0;
        }
        self.count.recounts = self.count.recounts.wrapping_add(1).max(1);
        let roots = self.stack.all().iter().chain(self.alt_stack.all());
        let pending = &mut self.count.dropped;
        pending.extend(roots.filter(|item| item.is_compound()));
        let mut count = self.stack.height + self.alt_stack.height;
        let enough = ITEM_LIMIT + count + MAX_FIXED_FALL;
        while let Some(item) = pending.pop().filter(|_| count <= enough) {
            if self.heap.tally(item).is_some_and(|mark| {
                std::mem::replace(mark, self.count.recounts) != self.count.recounts
            }) {
                count += self.heap.compounds_in(item, pending);
            }
        }
        pending.clear();
        count
    }
}
