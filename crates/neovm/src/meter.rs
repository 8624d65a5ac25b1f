//! GAS and steps.

use crate::Fault;

/// Amounts are in ten-thousandths of a datoshi, in which N3 has kept its fees since Faun.
#[derive(Clone, Copy)]
pub(crate) struct Meter {
    pub consumed: u64,
    pub limit: u64,
    pub steps: u64,
}

pub(crate) const PER_DATOSHI: u64 = 10_000;

impl Meter {
    /// Rounded down.
    pub(crate) fn datoshi_left(&self) -> u64 {
        self.limit.saturating_sub(self.consumed) / PER_DATOSHI
    }

    /// A limit counts up to some nine million GAS, which leaves room above it for any one fee.
    pub(crate) fn new(limit_in_datoshi: u64) -> Self {
        Self {
            consumed: 0,
            limit: limit_in_datoshi.saturating_mul(PER_DATOSHI).min(u64::MAX / 2),
            steps: 0,
        }
    }

    /// A fee that passes the limit is counted all the same, as nodes report it.
    #[inline(always)]
    pub(crate) fn affords(&self, fee: u64) -> bool {
        self.consumed.saturating_add(fee) <= self.limit
    }

    #[inline(always)]
    pub(crate) fn charge(&mut self, fee: u64) -> Result<(), Fault> {
        self.consumed = self.consumed.saturating_add(fee);
        if self.consumed > self.limit { Err(Fault::OutOfGas) } else { Ok(()) }
    }

    pub(crate) fn datoshi(&self) -> u64 {
        self.consumed.div_ceil(PER_DATOSHI)
    }
}
