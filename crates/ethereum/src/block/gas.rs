//! Adding up a block's gas.

use pila_evm::GasUsed;

use crate::{BlockRules, Rejection};

/// The gas of a block's transactions so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockGas {
    /// What their senders paid for. Receipts add this up.
    pub paid: u64,
    /// Their execution gas. Without [two sums](BlockRules::two_gas_sums), it is the same as `paid`.
    pub execution: u64,
    /// Their state gas, which has a limit of its own.
    pub state: u64,
}

impl BlockGas {
    /// The header's gas used.
    pub fn used(&self) -> u64 {
        self.execution.max(self.state)
    }

    pub(super) fn add(&mut self, gas: &GasUsed, rules: &BlockRules) {
        self.paid = self.paid.saturating_add(gas.total());
        if rules.two_gas_sums {
            self.execution += gas.block_execution();
            self.state += gas.state;
        } else {
            self.execution = self.paid;
        }
    }

    /// Whether a transaction with this gas limit fits, however it divides its gas between the sums.
    pub(super) fn check_room(
        &self,
        limit: u64,
        block_limit: u64,
        rules: &BlockRules,
    ) -> Result<(), Rejection> {
        let left = block_limit.saturating_sub(self.execution);
        if limit.min(rules.evm.max_execution_gas.unwrap_or(u64::MAX)) > left {
            return Err(Rejection::NoGasLeft { limit, left });
        }
        let left = block_limit.saturating_sub(self.state);
        if limit > left {
            return Err(Rejection::NoStateGasLeft { limit, left });
        }
        Ok(())
    }
}
