//! A frame's gas counter. The prices are in [`Rules`](crate::Rules).

use crate::machine::Stop;

/// The gas that a frame has left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Gas(u64);

impl Gas {
    #[inline(always)]
    pub(crate) const fn new(limit: u64) -> Self {
        Self(limit)
    }

    #[inline(always)]
    pub(crate) const fn left(self) -> u64 {
        self.0
    }

    /// Takes `cost`, or fails and takes nothing.
    #[inline(always)]
    pub(crate) fn charge(&mut self, cost: u64) -> Result<(), Stop> {
        self.0 = self.0.checked_sub(cost).ok_or(Stop::OutOfGas)?;
        Ok(())
    }

    /// Charges `price` for each started word of `len` bytes.
    #[inline(always)]
    pub(crate) fn charge_words(&mut self, len: usize, price: u32) -> Result<(), Stop> {
        self.charge(len.div_ceil(32) as u64 * u64::from(price))
    }

    /// Adds back gas that was charged earlier, which is why the sum cannot overflow.
    #[inline(always)]
    pub(crate) fn give_back(&mut self, gas: u64) {
        self.0 += gas;
    }
}
