//! The node, and who governs its chain.

use pila_neo::n3::Settings;
use pila_neo_format::{Dialect, Hash160};
use pila_neovm::n3::Hardfork;
use serde_json::{Value, json};

use crate::{
    jsonrpc::{Reply, reply},
    limits,
    neo::rpc::Request,
};

pub(super) fn version(request: &Request<'_>) -> Reply {
    let settings = request.node.ledger()?.current_settings()?;
    let block_time =
        request.node.mining.interval().map(|it| it.as_millis().min(u32::MAX.into()) as u32);
    let active = Hardfork::ALL[1..].iter().filter(|&&fork| fork <= settings.hardfork);
    let hardforks = active.map(|fork| json!({ "name": fork.to_string(), "blockheight": 0 }));
    reply(json!({
        "tcpport": 0,
        "nonce": 0,
        "useragent": concat!("/pila:", env!("CARGO_PKG_VERSION"), "/"),
        "protocol": {
            "addressversion": 53,
            "network": settings.network,
            "validatorscount": settings.validator_count,
            "msperblock": block_time.unwrap_or(settings.milliseconds_per_block),
            "maxtraceableblocks": settings.max_traceable_blocks,
            "maxvaliduntilblockincrement": settings.max_valid_until_block_increment,
            "maxtransactionsperblock": Settings::MAX_TRANSACTIONS_PER_BLOCK,
            "memorypoolmaxtransactions": limits::NEO_POOL_LENGTH,
            "initialgasdistribution": settings.initial_gas,
            "hardforks": hardforks.collect::<Value>(),
            "standbycommittee": settings.committee,
            "seedlist": [],
        },
        "rpc": { "maxiteratorresultitems": limits::ITERATOR_ITEMS, "sessionenabled": true },
    }))
}

pub(super) fn peers(_: &Request<'_>) -> Reply {
    reply(json!({ "unconnected": [], "bad": [], "connected": [] }))
}

/// Clients look for these names to learn which methods there are.
pub(super) fn plugins(request: &Request<'_>) -> Reply {
    let plugin =
        |name| json!({ "name": name, "version": env!("CARGO_PKG_VERSION"), "interfaces": [] });
    let oracle = request.node.shared.network.is_none().then_some("OracleService");
    let names = ["ApplicationLogs"].into_iter().chain(oracle).chain(["RpcServer", "TokensTracker"]);
    reply(names.map(plugin).collect::<Value>())
}

pub(super) fn validate_address(request: &Request<'_>) -> Reply {
    let address: String = request.required(0)?;
    let is_valid = address.len() == 34 && Hash160::from_address(&address, Dialect::N3).is_ok();
    reply(json!({ "address": address, "isvalid": is_valid }))
}

pub(super) fn committee(request: &Request<'_>) -> Reply {
    reply(request.node.ledger()?.committee()?)
}

pub(super) fn validators(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let candidates = ledger.candidates()?;
    let votes =
        |key| candidates.iter().find(|(own, _)| *own == key).map_or(-1, |(_, votes)| *votes);
    reply(
        ledger
            .validators()?
            .into_iter()
            .map(|key| json!({ "publickey": key, "votes": votes(key) }))
            .collect::<Value>(),
    )
}

pub(super) fn candidates(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let validators = ledger.validators()?;
    let describe = |(key, votes): (_, i64)| json!({ "publickey": key, "votes": votes.to_string(), "active": validators.contains(&key) });
    reply(ledger.candidates()?.into_iter().map(describe).collect::<Value>())
}
