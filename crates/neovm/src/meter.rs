//! Metering of GAS, and the count of steps.

use crate::Fault;

/// Amounts are in ten-thousandths of a datoshi, the unit of N3's fees since Faun.
#[derive(Clone, Copy)]
pub(crate) struct Meter {
    pub consumed: u64,
    pub limit: u64,
    pub steps: u64,
    /// The current slice of the run ends once this much is consumed.
    slice_end: u64,
    /// The fast path consumes no more than this. It is at most the limit, and lies beyond the end of
    /// the slice so that the last instructions of a slice need not be stepped.
    pub ceiling: u64,
}

pub(crate) const PER_DATOSHI: u64 = 10_000;

impl Meter {
    /// The GAS left, rounded down to whole datoshi.
    pub(crate) fn datoshi_left(&self) -> u64 {
        self.limit.saturating_sub(self.consumed) / PER_DATOSHI
    }

    /// The limit is capped at about nine million GAS, so that adding any one fee to it cannot
    /// overflow.
    pub(crate) fn new(limit_in_datoshi: u64) -> Self {
        Self {
            consumed: 0,
            limit: limit_in_datoshi.saturating_mul(PER_DATOSHI).min(u64::MAX / 2),
            steps: 0,
            slice_end: 0,
            ceiling: 0,
        }
    }

    /// Starts a slice of the run, which is over when about `fee` more is consumed.
    pub(crate) fn begin_slice(&mut self, fee: u64) {
        self.slice_end = self.consumed.saturating_add(fee.max(1));
        self.ceiling = self.slice_end.saturating_add(fee).min(self.limit);
    }

    #[inline(always)]
    pub(crate) fn is_in_slice(&self) -> bool {
        self.consumed < self.slice_end
    }

    /// Whether the fast path may consume `fee`.
    #[inline(always)]
    pub(crate) fn affords(&self, fee: u64) -> bool {
        self.consumed.saturating_add(fee) <= self.ceiling
    }

    /// A fee that exceeds the limit is still counted as consumed, since that is what Neo's nodes
    /// report.
    #[inline(always)]
    pub(crate) fn charge(&mut self, fee: u64) -> Result<(), Fault> {
        self.consumed = self.consumed.saturating_add(fee);
        if self.consumed > self.limit { Err(Fault::OutOfGas) } else { Ok(()) }
    }

    pub(crate) fn datoshi(&self) -> u64 {
        self.consumed.div_ceil(PER_DATOSHI)
    }
}
