//! Going back to the start, which for a fork may be another block.

use alloy_primitives::{B256, U64};
use serde::Deserialize;

use super::{abis, history::GENESIS_VERSION};
use crate::{
    RpcError,
    ethereum::{
        fork::{self, Start},
        genesis::GenesisConfig,
        mempool::stored,
        rpc::Request,
    },
    jsonrpc::{Reply, Result, reply},
};

pub(crate) fn set_url(request: &Request<'_>) -> Reply {
    reply(check_url(request, &request.required::<String>(0)?)?)
}

/// A client that could name any URL could make the node send requests to hosts that only the node can reach.
fn check_url(request: &Request<'_>, url: &str) -> Result<()> {
    let client = request.node.upstream.as_ref().and_then(|upstream| upstream.client());
    if client.is_some_and(|client| client.has_url(url)) {
        return Ok(());
    }
    Err(RpcError::invalid_params(
        "the node contacts no URL but the one that it was started with, as --fork-url",
    ))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reset {
    forking: Option<Box<Reset>>,
    json_rpc_url: Option<String>,
    block_number: Option<U64>,
}

/// Back to genesis. A fork goes back to its block, or to another of the same upstream node: the one
/// that the options name, or the latest if they have `forking` or a URL and name none.
pub(crate) fn reset(request: &Request<'_>) -> Reply {
    let node = request.node;
    let options = request.optional::<Reset>(0)?;
    let has_forking =
        options.as_ref().is_some_and(|it| it.forking.is_some() || node.answers_like_anvil);
    let options = options.unwrap_or_default();
    let Reset { json_rpc_url: url, block_number, .. } = match options.forking {
        Some(forking) => *forking,
        None => options,
    };
    url.iter().try_for_each(|url| check_url(request, url))?;
    let start = match block_number {
        Some(number) => Some(Start::Block(number.to())),
        None => {
            (node.upstream.is_some() && (has_forking || url.is_some())).then_some(Start::Back(0))
        }
    };
    request.change(|ledger| {
        let before = ledger.clone();
        let mut ledger = match (GenesisConfig::read(&ledger)?, &node.upstream, start) {
            // Going back to the forked block needs no upstream node.
            (_, Some(_), Some(Start::Block(number))) if Some(number) == ledger.spec().forked_at => {
                ledger.rewind(GENESIS_VERSION)?
            }
            (Some(config), Some(upstream), Some(start)) => {
                config.fork(&node.chain, upstream, start)?
            }
            (_, _, Some(_)) => return Err(RpcError::invalid_params("this chain is not a fork")),
            (Some(config), None, None) => config.start(&node.chain)?,
            _ => ledger.rewind(fork::start_version(&before)?.unwrap_or(GENESIS_VERSION))?,
        };
        abis::remove_undone(&before, &mut ledger)?;
        stored::remove_if(&mut ledger, |_| true)?;
        Ok(ledger)
    })?;
    *node.instance.lock() = B256::random();
    reply(())
}
