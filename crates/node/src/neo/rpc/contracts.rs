//! Contracts and their storage.

use pila_neo::n3::{
    Ledger, native_contracts,
    rpc::{views, views::base64},
};
use serde_json::{Value, json};

use super::{Unknown, parameters::Parameters};
use crate::{
    jsonrpc::{Reply, Result, reply},
    neo::rpc::Request,
};

const PAGE: usize = 50;

pub(super) fn state(request: &Request<'_>) -> Reply {
    reply(views::contract(&*request.contract(0, &request.node.ledger()?)?))
}

pub(super) fn natives(_: &Request<'_>) -> Reply {
    reply(native_contracts().map(|contract| views::contract(contract)).collect::<Value>())
}

/// An id is taken as it is, even if no contract has it.
fn contract_id(request: &Request<'_>, ledger: &Ledger) -> Result<i32> {
    let given = request.optional(0).unwrap_or_default();
    given.map_or_else(|| request.contract(0, ledger).map(|contract| contract.id), Ok)
}

pub(super) fn stored(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let value = ledger.stored(contract_id(request, &ledger)?, &request.bytes(1)?)?;
    reply(base64(value.ok_or(Unknown::StorageItem)?))
}

pub(super) fn find(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let start = request.optional_number::<u32>(2)?.unwrap_or(0) as usize;
    let found = ledger.find(contract_id(request, &ledger)?, &request.bytes(1)?, start, PAGE + 1)?;
    let results: Vec<_> = found
        .iter()
        .take(PAGE)
        .map(|(key, value)| json!({ "key": base64(key), "value": base64(value) }))
        .collect();
    reply(
        json!({ "truncated": found.len() > PAGE, "next": start + results.len(), "results": results }),
    )
}
