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
    ceiling: u64,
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

    /// What the fast path may spend, if one unit of price costs `unit`.
    #[inline(always)]
    pub(crate) fn budget(&self, unit: u64) -> Cost {
        let Some(fee) = self.ceiling.checked_sub(self.consumed) else { return Cost::ZERO };
        let price = fee.checked_div(unit).unwrap_or(u64::MAX).min(Cost::MAX_PRICE);
        Cost(price << 32 | u64::from(u32::MAX))
    }

    /// Accounts for the fast path having spent a `budget` down to `left`.
    #[inline(always)]
    pub(crate) fn spend(&mut self, budget: Cost, left: Cost, unit: u64) {
        let spent = budget.0 - left.0;
        self.consumed += (spent >> 32) * unit;
        self.steps += u64::from(spent as u32);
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

/// The price of some instructions in the high half of a word, and their number in the low half, so
/// that the fast path accounts for both with one subtraction.
///
/// The number cannot overflow into the price. On N3 each free instruction is a return from a paid
/// call. On Legacy a slice has some thousands of paid instructions, and the free ones between two of
/// them are limited by the item limit and by how many `NOP`s in a row are lowered.
#[derive(Clone, Copy)]
pub(crate) struct Cost(u64);

impl Cost {
    pub(crate) const ZERO: Self = Self(0);

    /// The most of one budget.
    const MAX_PRICE: u64 = 1 << 20;

    /// The cost of one instruction.
    pub(crate) fn of(price: u32) -> Self {
        Self(u64::from(price) << 32 | 1)
    }

    #[inline(always)]
    pub(crate) fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    #[inline(always)]
    pub(crate) fn minus(self, other: Self) -> Option<Self> {
        self.0.checked_sub(other.0).map(Self)
    }
}
