//! Calls, estimates and access lists.

use alloy_eips::BlockId;
use alloy_primitives::{Bytes, U64};
use alloy_rpc_types_eth::TransactionRequest;
use pila_ethereum::{console, messages::failure, tracers::Accesses};
use pila_evm::{AccessList, AccessListItem, Halt, Outcome};
use serde_json::json;

use super::call_env::{CallEnv, Overrides};
use crate::{
    Event, RpcError,
    ethereum::{call_tree, rpc::Request},
    jsonrpc::{Reply, Result, reply},
};

/// A list can change the path that a transaction takes, and so the list.
const ACCESS_LIST_ROUNDS: usize = 16;

fn env(request: &Request<'_>, default: BlockId) -> Result<CallEnv> {
    let overrides =
        Overrides { state_overrides: request.optional(2)?, block_overrides: request.optional(3)? };
    CallEnv::new(
        request.node,
        request.optional(1)?.unwrap_or(default),
        &request.required(0)?,
        overrides,
    )
}

pub(crate) fn call(request: &Request<'_>) -> Reply {
    let CallEnv { mut evm, tx, .. } = env(request, BlockId::latest())?;
    if request.node.mining_policy.reports_traces {
        request.node.shared.emit(Event::Trace(call_tree::of(&mut evm, &tx)?));
    }
    request.node.shared.count_evm(&mut evm, &tx)?;
    let (execution, lines) = console::transact(&mut evm, &tx)?;
    lines.into_iter().for_each(|line| request.node.shared.emit(Event::Console(line)));
    if let Some(mut error) = RpcError::of_outcome(&execution.outcome) {
        if matches!(execution.outcome, Outcome::Halted { halt: Halt::OutOfGas, .. })
            && request.required::<TransactionRequest>(0)?.gas.is_none()
        {
            error.message += &format!(": the call offered none, and was given {}", tx.gas_limit);
        }
        return Err(error);
    }
    reply(Bytes::copy_from_slice(execution.output()))
}

/// By default in the next block, which is where the transaction will run.
pub(crate) fn estimate_gas(request: &Request<'_>) -> Reply {
    let mut env = env(request, BlockId::pending())?;
    env.fund_plain_transfer(request.node)?;
    let estimate = env.estimate();
    // A client sends no transaction after a failed estimate, so this is its only run.
    if estimate.is_err() {
        request.node.shared.count_evm(&mut env.evm, &env.tx).ok();
    }
    reply(U64::from(estimate?))
}

pub(crate) fn access_list(request: &Request<'_>) -> Reply {
    let CallEnv { mut evm, mut tx, .. } = env(request, BlockId::latest())?;
    let nonce = evm.database.info(tx.sender)?.unwrap_or_default().nonce;
    let recipient = tx.to.to().copied().unwrap_or_else(|| tx.sender.create(nonce));
    let mut always_warm: Vec<_> = evm.rules().precompiles.iter().map(|it| it.address()).collect();
    always_warm.extend([tx.sender, recipient]);

    let mut accesses = Accesses::default();
    for item in tx.access_list.iter().flat_map(|list| &list.0) {
        let keys = item.storage_keys.iter().map(|key| alloy_primitives::U256::from_be_bytes(key.0));
        accesses.accessed.entry(item.address).or_default().extend(keys);
    }
    let list_of = |accesses: &Accesses| {
        let needed = accesses
            .accessed
            .iter()
            .filter(|(address, keys)| !keys.is_empty() || !always_warm.contains(address));
        let item = |(address, keys): (&_, &std::collections::BTreeSet<_>)| AccessListItem {
            address: *address,
            storage_keys: keys.iter().map(|&key: &alloy_primitives::U256| key.into()).collect(),
        };
        AccessList(needed.map(item).collect())
    };
    for _ in 0..ACCESS_LIST_ROUNDS {
        let list = list_of(&accesses);
        tx.access_list = Some(list.clone());
        let execution = evm.trace(&tx, &mut accesses)?;
        if list_of(&accesses) == list {
            if request.node.answers_like_anvil {
                RpcError::of_outcome(&execution.outcome).map_or(Ok(()), Err)?;
            }
            let mut result =
                json!({ "accessList": list, "gasUsed": U64::from(execution.gas_used()) });
            if let Some(error) = failure(&execution.outcome) {
                result["error"] = error.into();
            }
            return reply(result);
        }
    }
    Err(RpcError::failed("the transaction touches other state with every access list"))
}
