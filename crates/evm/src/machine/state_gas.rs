//! State gas (EIP-8037), which pays for new slots, accounts and code.
//!
//! It is drawn first from the *reservoir*, the part of a transaction's gas limit that execution may not
//! use. All frames share the reservoir. Once it is empty, state gas *spills* into the running frame's own
//! gas. When new state is undone, its gas goes back in the opposite order, so a frame's gas can rise.

use super::{Machine, Stop};
use crate::state::AccountId;

#[derive(Clone, Copy, Default)]
pub(crate) struct StateGas {
    pub reservoir: u64,
    /// The state gas that the running frame has paid from its own gas, with that of its callees that
    /// succeeded.
    pub spilled: u64,
    /// The transaction's state gas so far, less what has come back.
    pub used: u64,
}

impl Machine<'_> {
    /// Takes `cost`, or fails and takes nothing.
    #[inline]
    pub(crate) fn charge_state_gas(&mut self, cost: u64) -> Result<(), Stop> {
        let state = &mut self.state_gas;
        let spill = cost.saturating_sub(state.reservoir);
        self.gas.charge(spill)?;
        state.reservoir -= cost - spill;
        state.spilled += spill;
        state.used += cost;
        Ok(())
    }

    /// Gives back the state gas of state that has been undone.
    #[inline]
    pub(crate) fn refill_state_gas(&mut self, amount: u64) {
        // A slot that a hook has set was never paid for.
        let amount = amount.min(self.state_gas.used);
        self.state_gas.used -= amount;
        self.state_gas.reservoir += amount;
        self.repay_spill();
    }

    #[inline]
    fn repay_spill(&mut self) {
        let state = &mut self.state_gas;
        let repaid = state.spilled.min(state.reservoir);
        state.reservoir -= repaid;
        state.spilled -= repaid;
        self.gas.give_back(repaid);
    }

    /// Charges the state gas for an account, if there is such gas and the account is absent. Returns
    /// whether it did.
    #[inline]
    pub(crate) fn pay_for_account(&mut self, id: AccountId) -> Result<bool, Stop> {
        match &self.env.rules.gas.state {
            Some(prices) if self.is_absent(id) => {
                self.charge_state_gas(prices.account.into()).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// Gives back what [`Self::pay_for_account`] charged.
    pub(crate) fn refill_for_account(&mut self) {
        self.refill_state_gas(self.env.rules.gas.state.map_or(0, |prices| prices.account.into()));
    }

    /// Gives back all the state gas of a frame that has failed, and that started with `at_start`.
    #[inline]
    pub(crate) fn undo_state_gas(&mut self, at_start: StateGas) {
        self.gas.give_back(self.state_gas.spilled);
        self.state_gas = StateGas { spilled: 0, ..at_start };
    }

    /// The gas that the `callee`, which has just ended, used on anything but state.
    pub(crate) fn callee_execution_gas(&self) -> u64 {
        // A hook may have given it more gas than it started with.
        self.callee.gas.saturating_sub(self.gas.left() + self.state_gas.spilled)
    }

    /// Makes the state gas of the `callee`, which has ended, its caller's. The caller had spilled
    /// `caller_spilled`. Gas that is due to the caller is added to the callee's unused gas.
    #[inline(never)]
    pub(crate) fn return_state_gas(&mut self, caller_spilled: u64) {
        self.state_gas.spilled += caller_spilled;
        // The callee may have cleared a slot that the caller paid for from its own gas.
        self.repay_spill();
        if self.callee.has_paid_for_account && self.is_absent(self.callee.account) {
            self.refill_for_account();
        }
    }
}
