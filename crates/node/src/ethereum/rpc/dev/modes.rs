//! How this process mines, signs and logs. None of it is stored: flags set it at each start.

use std::{sync::atomic::Ordering, time::Duration};

use alloy_primitives::{U64, U128};
use serde_json::json;

use crate::{
    Mining, RpcError,
    ethereum::{
        rpc::{
            Request,
            eth::{fees::Fees, info::CLIENT_VERSION},
        },
        settings,
    },
    jsonrpc::{Reply, reply},
};

/// Turning it off leaves mining at intervals as it is.
pub(crate) fn set_automine(request: &Request<'_>) -> Reply {
    let node = request.node;
    let is_wanted: bool = request.required(0)?;
    node.mining.send_modify(|mode| {
        *mode = match *mode {
            mode if mode.is_automatic() == is_wanted => mode,
            _ if is_wanted => Mining::Auto,
            mode => mode.interval().map_or(Mining::Manual, Mining::Every),
        }
    });
    reply(node.mine_if_automatic()?)
}

pub(crate) fn interval(request: &Request<'_>) -> Reply {
    let interval = request.node.mining.borrow().interval();
    reply(interval.map(|interval| interval.as_secs()))
}

/// In seconds. Zero stops all mining.
pub(crate) fn set_interval(request: &Request<'_>) -> Reply {
    request.node.mining.send_replace(match request.number::<u32>(0)? {
        0 => Mining::Manual,
        seconds => Mining::Every(Duration::from_secs(seconds.into())),
    });
    reply(())
}

pub(crate) fn impersonate(request: &Request<'_>) -> Reply {
    request.node.impersonated.lock().accounts.insert(request.required(0)?);
    reply(())
}

pub(crate) fn stop_impersonating(request: &Request<'_>) -> Reply {
    request
        .node
        .impersonated
        .lock()
        .accounts
        .remove(&request.required::<alloy_primitives::Address>(0)?);
    reply(())
}

pub(crate) fn auto_impersonate(request: &Request<'_>) -> Reply {
    request.node.impersonated.lock().everyone = request.required(0)?;
    reply(())
}

pub(crate) fn set_gas_price(request: &Request<'_>) -> Reply {
    let node = request.node;
    if node.answers_like_anvil && Fees::next(node, &node.ledger()?)?.base.is_some() {
        return Err(RpcError::invalid_params(
            "anvil_setMinGasPrice is not supported when EIP-1559 is active",
        ));
    }
    *node.gas_price.lock() = Some(request.number(0)?);
    reply(())
}

pub(crate) fn set_logging(request: &Request<'_>) -> Reply {
    request.node.shared.is_quiet.store(!request.required::<bool>(0)?, Ordering::Relaxed);
    reply(())
}

/// The fork's URL is never given out.
pub(crate) fn node_info(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let (head, next, fees) =
        (ledger.head(), settings::next_header(&ledger)?, Fees::next(request.node, &ledger)?);
    reply(json!({
        "currentBlockNumber": U64::from(head.number),
        "currentBlockTimestamp": head.timestamp,
        "currentBlockHash": head.hash(),
        "hardFork": ledger.spec().rules_of(&next).upgrade,
        "transactionOrder": if request.node.mining_policy.is_first_in_first_out { "fifo" } else { "fees" },
        "environment": {
            "baseFee": U64::from(fees.base.unwrap_or(0)),
            "chainId": ledger.spec().chain_id,
            "gasLimit": U64::from(next.gas_limit),
            "gasPrice": U128::from(fees.gas_price()),
        },
        "forkConfig": { "forkUrl": null, "forkBlockNumber": ledger.spec().forked_at, "forkRetryBackoff": null },
    }))
}

pub(crate) fn metadata(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let chain_id = ledger.spec().chain_id;
    let first = ledger.first_header()?;
    let forked = |number| json!({ "chainId": chain_id, "forkBlockNumber": number, "forkBlockHash": first.hash() });
    reply(json!({
        "clientVersion": CLIENT_VERSION,
        "chainId": chain_id,
        "instanceId": *request.node.instance.lock(),
        "latestBlockNumber": ledger.head().number,
        "latestBlockHash": ledger.head().hash(),
        "forkedNetwork": ledger.spec().forked_at.map(forked),
        "snapshots": {},
    }))
}
