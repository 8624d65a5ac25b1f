//! Estimating gas: the least gas limit with which a transaction has the same result as with plenty.

use pila_ethereum::Error;
use pila_evm::{Execution, Halt, Outcome, Transaction};

use super::call_env::CallEnv;
use crate::{RpcError, jsonrpc::Result};

/// What a call that sends value must have left, beyond what it uses.
const CALL_STIPEND: u64 = 2_300;

/// With less gas, a contract that catches a failed call or creation may still succeed, but does less.
fn effects(execution: &Execution) -> [usize; 4] {
    let slots = execution.changes.iter().map(|change| change.storage.len()).sum();
    let deployments = execution.changes.iter().filter(|change| change.is_deployment()).count();
    [execution.is_success().into(), execution.logs.len(), slots, deployments]
}

impl CallEnv {
    /// Lowers the gas limit to the most that a mined transaction may have.
    pub(super) fn cap_as_if_mined(&mut self) {
        let block = &self.evm.block;
        let rules = self.evm.database.ledger().spec().rules(block.number, block.timestamp, true);
        let cap = rules.evm.max_transaction_gas.unwrap_or(u64::MAX).min(self.gas_cap);
        self.tx.gas_limit = self.tx.gas_limit.min(cap);
    }

    pub(super) fn estimate(&mut self) -> Result<u64> {
        self.cap_as_if_mined();
        let most = self.tx.gas_limit;
        let Self { evm, tx, .. } = self;
        let plenty = evm.transact(tx)?;
        if let Outcome::Halted { halt: Halt::OutOfGas, .. } = plenty.outcome {
            return Err(RpcError::failed(format_args!(
                "out of gas: gas required exceeds allowance ({most})"
            )));
        }
        RpcError::of_outcome(&plenty.outcome).map_or(Ok(()), Err)?;
        let spent = plenty.gas.spent().max(plenty.gas.floor);
        if plenty.gas.execution == 0 {
            return Ok(spent);
        }

        let has_state_gas = evm.rules().gas.state.is_some();
        let mut suffices = |gas_limit| match evm
            .transact(&Transaction { gas_limit, ..tx.clone() })
            .map_err(Error::from)
        {
            Ok(execution) => {
                // A call that runs out of gas and is caught may leave no other mark than the gas it burnt.
                let burns_no_more =
                    !has_state_gas || execution.gas.execution <= plenty.gas.execution;
                Ok(burns_no_more && effects(&execution) == effects(&plenty))
            }
            Err(Error::Rejected(_)) => Ok(false),
            Err(error) => Err(error),
        };
        let mut too_little = spent - 1;
        let mut enough = most;
        // Most transactions need what they spend, or that plus the 64th which each call holds back.
        // State gas that came back is needed too, and only the search finds that.
        let mut guesses = [spent, (spent + CALL_STIPEND) * 64 / 63].into_iter();
        while too_little + 1 < enough {
            let halfway = too_little.midpoint(enough).min(too_little.saturating_mul(2));
            let guess = guesses
                .next()
                .filter(|&guess| too_little < guess && guess < enough)
                .unwrap_or(halfway);
            *if suffices(guess)? { &mut enough } else { &mut too_little } = guess;
        }
        Ok(enough)
    }
}
