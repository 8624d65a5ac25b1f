//! Polling the embedder's interrupt, which may stop a long transaction.
//!
//! Gas stands in for time, so no instruction reads a clock. Both tiers poll when a frame starts or
//! goes on after a call, in loops, and before each instruction whose work grows with its operands.

use super::{Machine, Stop};
use crate::DatabaseError;

/// See [`Evm::with_interrupt`](crate::Evm::with_interrupt).
pub(crate) type Interrupt = dyn Fn(u64) -> Result<(), DatabaseError> + Send + Sync;

/// A frame burns about this much gas between two polls, which takes about a millisecond.
const POLL_INTERVAL: u64 = 1 << 19;

impl Machine<'_> {
    #[inline(always)]
    pub(crate) fn is_poll_due(&self) -> bool {
        self.gas.left() < self.poll_below
    }

    #[inline(always)]
    pub(crate) fn poll_if_due(&mut self) -> Result<(), Stop> {
        if self.is_poll_due() { self.poll() } else { Ok(()) }
    }

    /// Calls the interrupt, and sets the gas level at which the running frame calls it next.
    #[cold]
    #[inline(never)]
    pub(crate) fn poll(&mut self) -> Result<(), Stop> {
        self.poll_below = self.gas.left().saturating_sub(POLL_INTERVAL);
        self.ask_interrupt(0)
    }

    /// Calls the interrupt with the price of the precompile that is about to run, if its gas covers
    /// that.
    #[cold]
    #[inline(never)]
    pub(crate) fn poll_before_precompile(&mut self) -> Result<(), Stop> {
        let callee = &self.callee;
        let env = &self.env;
        let address = self.buffers.journal[callee.code_account].address;
        let price = env.precompiles.price(env.rules, address, self.memory.get(&callee.input));
        let will_run = |&price: &u64| price <= callee.gas && !callee.is_delegated;
        price.filter(will_run).map_or(Ok(()), |price| self.ask_interrupt(price))
    }

    fn ask_interrupt(&mut self, precompile_gas: u64) -> Result<(), Stop> {
        self.env
            .interrupt
            .map_or(Ok(()), |interrupt| interrupt(precompile_gas))
            .map_err(|cause| self.fail(cause))
    }
}
