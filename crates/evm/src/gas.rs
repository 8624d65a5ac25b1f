//! A frame's gas, and the prices that no fork has changed.

use crate::machine::Stop;

pub(crate) const COPY_WORD: u64 = 3;
pub(crate) const KECCAK_WORD: u64 = 6;
pub(crate) const LOG_BYTE: u64 = 8;
pub(crate) const WARM_ACCESS: u64 = 100;
pub(crate) const COLD_ACCOUNT: u64 = 2_600;
pub(crate) const COLD_SLOT: u64 = 2_100;
pub(crate) const STORAGE_SET: u64 = 20_000;
pub(crate) const STORAGE_UPDATE: u64 = 5_000;
pub(crate) const CALL_VALUE: u64 = 9_000;
pub(crate) const CALL_STIPEND: u64 = 2_300;
pub(crate) const NEW_ACCOUNT: u64 = 25_000;
pub(crate) const CODE_BYTE: u64 = 200;
pub(crate) const TRANSACTION: u64 = 21_000;
pub(crate) const ZERO_BYTE: u64 = 4;
pub(crate) const FLOOR_TOKEN: u64 = 10;
pub(crate) const ACCESS_LIST_ADDRESS: u64 = 2_400;
pub(crate) const ACCESS_LIST_SLOT: u64 = 1_900;
pub(crate) const AUTHORIZATION: u64 = 25_000;
pub(crate) const EXISTING_AUTHORITY_REFUND: u64 = 12_500;
pub(crate) const PER_BLOB: u64 = 1 << 17;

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

    /// A charge that fails takes nothing.
    #[inline(always)]
    pub(crate) fn charge(&mut self, cost: u64) -> Result<(), Stop> {
        self.0 = self.0.checked_sub(cost).ok_or(Stop::OutOfGas)?;
        Ok(())
    }

    /// Charges `price` for each started word of `len` bytes.
    #[inline(always)]
    pub(crate) fn charge_words(&mut self, len: usize, price: u64) -> Result<(), Stop> {
        self.charge(len.div_ceil(32) as u64 * price)
    }

    /// Returns gas that was charged earlier, so the sum cannot overflow.
    #[inline(always)]
    pub(crate) fn give_back(&mut self, gas: u64) {
        self.0 += gas;
    }
}
