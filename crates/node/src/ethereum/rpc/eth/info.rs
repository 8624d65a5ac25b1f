//! What the node and its chain are.

use std::collections::{BTreeMap, BTreeSet};

use alloy_eips::{eip2935, eip4788, eip7002, eip7251, eip8282};
use alloy_primitives::{Bytes, U64, keccak256};
use pila_ethereum::{Ledger, SealedHeader};
use serde_json::{Value, json};

use crate::{
    ethereum::{rpc::Request, settings::Settings},
    jsonrpc::{Reply, reply},
};

/// Hardhat's helpers work only with a node whose name starts as anvil's does.
pub(crate) const CLIENT_VERSION: &str =
    concat!("anvil-compatible/pila/v", env!("CARGO_PKG_VERSION"));

pub(crate) fn sha3(request: &Request<'_>) -> Reply {
    reply(keccak256(request.required::<Bytes>(0)?))
}

pub(crate) fn network(request: &Request<'_>) -> Reply {
    reply(request.node.ledger()?.spec().chain_id.to_string())
}

pub(crate) fn chain_id(request: &Request<'_>) -> Reply {
    reply(U64::from(request.node.ledger()?.spec().chain_id))
}

pub(crate) fn coinbase(request: &Request<'_>) -> Reply {
    reply(Settings::read(&request.node.ledger()?.state())?.coinbase)
}

pub(crate) fn capabilities(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let is_fork = ledger.spec().forked_at.is_some();
    let oldest = if is_fork { 0 } else { ledger.first_header()?.number };
    let kept = json!({ "disabled": false, "oldestBlock": U64::from(oldest) });
    reply(json!({
        "head": { "number": U64::from(ledger.head().number), "hash": ledger.head().hash() },
        "state": kept, "tx": kept, "logs": kept, "receipts": kept, "blocks": kept,
        "stateproofs": if is_fork { json!({ "disabled": true }) } else { kept.clone() },
    }))
}

/// EIP-7910.
pub(crate) fn config(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let genesis = ledger.first_header()?;
    let now = ledger.head().timestamp;
    let timed = ledger.spec().schedule.iter().filter(|(upgrade, _)| upgrade.is_timed());
    let times: BTreeSet<_> =
        timed.map(|(_, time)| *time).filter(|&time| time > genesis.timestamp).collect();
    let at = |time: u64| config_from(&ledger, &genesis, &times, time);
    let mut coming = times.iter().copied().filter(|&time| time > now);
    let next = coming.next();
    reply(json!({
        "current": at(times.range(..=now).next_back().copied().unwrap_or(0)),
        "next": next.map(at),
        "last": coming.next_back().or(next).map(at),
    }))
}

/// `times` are those of the upgrades after genesis.
fn config_from(ledger: &Ledger, genesis: &SealedHeader, times: &BTreeSet<u64>, time: u64) -> Value {
    let spec = ledger.spec();
    let head = ledger.head();
    let rules = spec.rules(head.number, time.max(genesis.timestamp), head.difficulty.is_zero());

    // EIP-2124: a checksum of the genesis and of each point at which the rules have changed.
    let numbered = spec.schedule.iter().filter(|(upgrade, _)| !upgrade.is_timed());
    let numbers: BTreeSet<_> = numbered.map(|(_, number)| *number).chain(spec.dao_block).collect();
    let mut fork_id = crc32fast::Hasher::new();
    fork_id.update(genesis.hash().as_slice());
    for point in numbers
        .iter()
        .filter(|number| (1..=head.number).contains(number))
        .chain(times.range(..=time))
    {
        fork_id.update(&point.to_be_bytes());
    }

    let contracts = [
        ("BEACON_ROOTS_ADDRESS", eip4788::BEACON_ROOTS_ADDRESS, rules.blobs.is_some()),
        (
            "BUILDER_DEPOSIT_CONTRACT_ADDRESS",
            eip8282::BUILDER_DEPOSIT_CONTRACT_ADDRESS,
            rules.builder_requests,
        ),
        (
            "BUILDER_EXIT_CONTRACT_ADDRESS",
            eip8282::BUILDER_EXIT_CONTRACT_ADDRESS,
            rules.builder_requests,
        ),
        (
            "CONSOLIDATION_REQUEST_PREDEPLOY_ADDRESS",
            eip7251::CONSOLIDATION_REQUEST_PREDEPLOY_ADDRESS,
            rules.requests,
        ),
        ("DEPOSIT_CONTRACT_ADDRESS", spec.deposit_contract, rules.requests),
        ("HISTORY_STORAGE_ADDRESS", eip2935::HISTORY_STORAGE_ADDRESS, rules.requests),
        (
            "WITHDRAWAL_REQUEST_PREDEPLOY_ADDRESS",
            eip7002::WITHDRAWAL_REQUEST_PREDEPLOY_ADDRESS,
            rules.requests,
        ),
    ];
    let contracts =
        contracts.into_iter().filter_map(|(name, address, holds)| holds.then_some((name, address)));
    let precompiles = rules.evm.precompiles.iter().map(|it| (it.name(), it.address()));
    json!({
        "activationTime": time,
        "chainId": U64::from(spec.chain_id),
        "forkId": format!("{:#010x}", fork_id.finalize()),
        "blobSchedule": rules.blobs,
        "precompiles": precompiles.collect::<BTreeMap<_, _>>(),
        "systemContracts": contracts.collect::<BTreeMap<_, _>>(),
    })
}

pub(crate) fn syncing(request: &Request<'_>) -> Reply {
    let current = request.node.ledger()?.head().number;
    match request.node.shared.network.as_ref().and_then(|network| network.catching_up()) {
        Some(range) => reply(json!({
            "startingBlock": U64::from(*range.start()),
            "currentBlock": U64::from(current),
            "highestBlock": U64::from(*range.end()),
        })),
        None => reply(false),
    }
}
