//! What a node knows of its cluster, on either chain's port.

use alloy_primitives::U64;
use serde_json::json;

use super::{Reply, Request, reply};
use crate::{Network, Result, RpcError};

fn network<'a>(request: &Request<'a>) -> Result<&'a dyn Network> {
    let member = request.node.member.as_ref();
    Ok(&*member.ok_or_else(|| RpcError::failed("this node is in no cluster"))?.network)
}

pub(crate) fn peer_count(request: &Request<'_>) -> usize {
    network(request).map_or(0, Network::peer_count)
}

pub(super) fn syncing(request: &Request<'_>) -> Reply {
    let current = request.node.ledger()?.head().number;
    match network(request).ok().and_then(Network::catching_up) {
        Some(range) => reply(json!({
            "startingBlock": U64::from(*range.start()),
            "currentBlock": U64::from(current),
            "highestBlock": U64::from(*range.end()),
        })),
        None => reply(false),
    }
}

pub(crate) fn status(request: &Request<'_>) -> Reply {
    reply(network(request)?.status())
}

pub(crate) fn certificate(request: &Request<'_>) -> Reply {
    reply(network(request)?.certificate(&request.node.store().synced(), request.number(0)?)?)
}
