//! A call or a transaction may offer any amount of gas, but may burn only so much.

use pila_ethereum::{Error, Header, Ledger, State};
use pila_evm::{Evm, Execution, Halt, Outcome, Transaction};

use crate::{ethereum::EthereumNode, jsonrpc::RpcAccess, limits};

/// The most gas that one call or simulation may burn in a block with this header.
pub(crate) fn for_calls(node: &EthereumNode, ledger: &Ledger, header: &Header) -> u64 {
    let limit = match (ledger.spec().development, node.shared.access) {
        (None, _) => limits::CALL_GAS,
        (Some(_), RpcAccess::Developer) => limits::DEVELOPMENT_CALL_GAS,
        (Some(_), _) => header.gas_limit.clamp(limits::CALL_GAS, limits::DEVELOPMENT_CALL_GAS),
    };
    // Where the rules cap execution, the rest is state gas. That takes no time, and a deployment needs much.
    let is_capped = ledger.spec().rules_of(header).evm.max_execution_gas.is_some();
    if is_capped { limit.max(header.gas_limit.min(limits::DEVELOPMENT_CALL_GAS)) } else { limit }
}

/// Runs a transaction that offers more than `limit` with only that much, so that an endless loop
/// ends. `None` if it offers no more, or if the rules end such a loop sooner.
pub(crate) fn try_within(
    evm: &mut Evm<State>,
    tx: &Transaction,
    limit: u64,
) -> Result<Option<Execution>, Error> {
    let for_execution = tx.gas_limit.min(evm.rules().max_execution_gas.unwrap_or(u64::MAX));
    let capped = (for_execution > limit)
        .then(|| evm.transact(&Transaction { gas_limit: limit, ..tx.clone() }));
    Ok(capped.transpose()?)
}

/// Whether a run needed more gas than it had. A call within it that runs out leaves each of its
/// callers a 64th of their gas, so a run that burned more than `nearly_all` counts too.
pub(crate) fn has_run_out(execution: &Execution, nearly_all: u64) -> bool {
    match &execution.outcome {
        Outcome::Halted { halt, .. } => *halt == Halt::OutOfGas,
        _ => execution.gas.execution > nearly_all,
    }
}
