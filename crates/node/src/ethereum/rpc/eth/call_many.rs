//! `eth_callMany`, as Erigon and reth have it: bundles of calls, each on the state that the last one left.

use alloy_eips::BlockId;
use alloy_primitives::Bytes;
use alloy_rpc_types_eth::TransactionRequest;
use pila_ethereum::{Header, messages};
use serde::{Deserialize, Serialize};

use super::{
    block_overrides::BlockOverrides,
    call_env::{CallEnv, Overrides, StateOverrides},
};
use crate::{
    RpcError,
    ethereum::rpc::{
        Request,
        debug::replay,
        lookup::{find_block, find_state, header_not_found},
    },
    interrupt,
    jsonrpc::{Reply, reply},
    limits,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Bundle {
    transactions: Vec<TransactionRequest>,
    block_override: Option<BlockOverrides>,
}

/// The calls run before this transaction of this block. An index of -1, or none, is the block's end.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    block_number: Option<BlockId>,
    transaction_index: Option<i64>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum CallResult {
    Value(Bytes),
    Error(String),
}

pub(crate) fn call_many(request: &Request<'_>) -> Reply {
    let node = request.node;
    let bundles: Vec<Bundle> = request.required(0)?;
    let context: Context = request.optional(1)?.unwrap_or_default();
    let mut state_overrides: Option<StateOverrides> = request.optional(2)?;
    let block = context.block_number.unwrap_or(BlockId::latest());
    let (mut state, header) = match context.transaction_index.map(usize::try_from) {
        Some(Ok(index)) => {
            let (ledger, block) = find_block(node, block)?.ok_or_else(header_not_found)?;
            if index > 0 && Some(block.header.number) <= ledger.spec().forked_at {
                return Err(RpcError::failed(
                    "a fork cannot start within a block of the forked chain",
                ));
            }
            (replay(&ledger, &block, index)?.database, Header::clone(&block.header))
        }
        _ => find_state(node, block)?,
    };
    let mut all = Vec::new();
    let mut size = 0;
    for Bundle { transactions, block_override } in bundles {
        let mut results = Vec::new();
        for call in transactions {
            interrupt::check()?;
            let overrides = Overrides {
                state_overrides: state_overrides.take(),
                block_overrides: block_override.clone(),
            };
            let CallEnv { mut evm, tx, .. } =
                CallEnv::on(node, state, header.clone(), &call, overrides)?;
            node.shared.count_evm(&mut evm, &tx)?;
            let execution = evm.transact(&tx)?;
            state = evm.database;
            state.apply(&execution.changes)?;
            size += 2 * execution.output().len();
            if size > limits::HELD_REPLY_SIZE {
                let most = limits::HELD_REPLY_SIZE >> 20;
                return Err(RpcError::limit(format_args!("the results may have {most} MiB")));
            }
            results.push(match messages::failure_with_reason(&execution.outcome) {
                Some(failure) => CallResult::Error(failure),
                None => CallResult::Value(Bytes::copy_from_slice(execution.output())),
            });
        }
        all.push(results);
    }
    reply(all)
}
