//! Going back to the start, which for a fork may be another block.

use alloy_primitives::{B256, U64};
use serde::Deserialize;

use super::{abis, history::GENESIS_VERSION};
use crate::{
    RpcError,
    ethereum::{genesis::GenesisConfig, mempool::stored, rpc::Request},
    jsonrpc::{Reply, reply},
};

pub(crate) fn set_url(_: &Request<'_>) -> Reply {
    Err(other_url())
}

fn other_url() -> RpcError {
    RpcError::invalid_params(
        "the node contacts no URL but the one that it was started with, as --fork-url",
    )
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reset {
    forking: Option<Box<Reset>>,
    json_rpc_url: Option<String>,
    block_number: Option<U64>,
}

/// Back to genesis. A fork goes back to its block, or to another of the same upstream node.
pub(crate) fn reset(request: &Request<'_>) -> Reply {
    let node = request.node;
    let options = request.optional::<Reset>(0)?.unwrap_or_default();
    let Reset { json_rpc_url: url, block_number, .. } = match options.forking {
        Some(forking) => *forking,
        None => options,
    };
    let client = node.upstream.as_ref().and_then(|upstream| upstream.client());
    if url.as_ref().is_some_and(|url| client.is_none_or(|client| !client.has_url(url))) {
        return Err(other_url());
    }
    request.change(|ledger| {
        let before = ledger.clone();
        let number = block_number.map(|number| number.to());
        let is_moved = (url.is_some() || number.is_some()) && number != ledger.spec().forked_at;
        let mut ledger = match (GenesisConfig::read(&ledger)?, &node.upstream) {
            (Some(config), Some(upstream)) if is_moved => {
                config.fork(&node.chain, upstream, number)?
            }
            _ if is_moved => return Err(RpcError::invalid_params("this chain is not a fork")),
            (Some(config), None) => config.start(&node.chain)?,
            _ => ledger.rewind(GENESIS_VERSION)?,
        };
        abis::remove_undone(&before, &mut ledger)?;
        stored::remove_if(&mut ledger, |_| true)?;
        Ok(ledger)
    })?;
    *node.instance.lock() = B256::random();
    reply(())
}
