//! Polling an interrupt, such as the embedder's, which may stop a long transaction.
//!
//! Gas stands in for time, so no instruction reads a clock. Both tiers poll when a frame starts or
//! goes on after a call, in loops, and before each instruction whose work grows with its operands.

use super::{Machine, Stop};
use crate::{DatabaseError, state::Journal};

/// Gets the journal, and the price of the precompile that is about to run or else zero. An error
/// ends the transaction.
type Poll<'a> = dyn Fn(&Journal, u64) -> Result<(), DatabaseError> + 'a;

#[derive(Clone, Copy)]
pub(crate) struct Interrupt<'a> {
    pub poll: &'a Poll<'a>,
    /// A frame burns about this much gas between two polls.
    pub interval: u64,
}

impl<'a> Interrupt<'a> {
    /// An interrupt that is polled about once a millisecond.
    pub(crate) fn new(poll: &'a Poll<'a>) -> Self {
        Self { poll, interval: 1 << 19 }
    }
}

impl Machine<'_> {
    #[inline(always)]
    fn is_poll_due(&self) -> bool {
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
        let interval = self.env.interrupt.map_or(u64::MAX, |interrupt| interrupt.interval);
        self.poll_below = self.gas.left().saturating_sub(interval);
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
            .map_or(Ok(()), |interrupt| (interrupt.poll)(&self.buffers.journal, precompile_gas))
            .map_err(|cause| self.fail(cause))
    }
}
