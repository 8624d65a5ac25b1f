//! Setting state, and sending as any account.

use pila_neo::{
    Witness,
    n3::{GAS, Impersonated, Ledger},
};
use serde_json::json;

use super::parameters::Parameters;
use crate::{
    interrupt::should_stop,
    jsonrpc::{Reply, Result, reply},
    neo::rpc::Request,
};

fn edit(request: &Request<'_>, change: impl FnOnce(Ledger) -> Result<Ledger>) -> Reply {
    reply(request.write_neo(|ledger, _| Ok((change(ledger)?, true)))?)
}

/// `[contract, key, value]`. A null value removes the key.
pub(super) fn set_storage(request: &Request<'_>) -> Reply {
    let key = request.bytes(1)?;
    let value = request.optional_bytes(2)?;
    edit(request, |ledger| {
        let contract = request.contract(0, &ledger)?.hash;
        Ok(ledger.with_stored(contract, &key, value)?)
    })
}

/// `[account, amount, token]`. The token is GAS by default.
pub(super) fn set_balance(request: &Request<'_>) -> Reply {
    let account = request.account(0)?;
    let amount = request.integer(1)?;
    edit(request, |ledger| {
        let is_gas = request.json(2)?.is_null();
        let token = if is_gas { *GAS } else { request.contract(2, &ledger)?.hash };
        Ok(ledger.with_balance(token, account, &amount, &should_stop)?)
    })
}

/// `[contract, NEF, manifest]`. The manifest is an object or its text, and may be left out for a contract
/// that exists.
pub(super) fn set_code(request: &Request<'_>) -> Reply {
    let nef = request.bytes(1)?;
    let manifest = Some(request.json(2)?).filter(|json| !json.is_null());
    let manifest =
        manifest.map(|json| json.as_str().map_or_else(|| json.to_string(), str::to_owned));
    edit(request, |ledger| {
        let contract = request.contract_hash(0, &ledger)?;
        Ok(ledger.with_code(contract, &nef, manifest.as_deref().map(str::as_bytes))?)
    })
}

pub(super) fn impersonate(request: &Request<'_>) -> Reply {
    request.node.impersonated.lock().accounts.insert(request.account(0)?);
    reply(true)
}

pub(super) fn stop_impersonating(request: &Request<'_>) -> Reply {
    request.node.impersonated.lock().accounts.remove(&request.account(0)?);
    reply(true)
}

pub(super) fn auto_impersonate(request: &Request<'_>) -> Reply {
    request.node.impersonated.lock().is_everyone = request.required(0)?;
    reply(true)
}

/// `sendrawtransaction`, for a transaction whose witnesses are not checked and may be missing.
pub(super) fn send_unsigned(request: &Request<'_>) -> Reply {
    let mut tx = request.unsigned_transaction(0)?;
    tx.witnesses.resize(tx.signers.len(), Witness::default());
    let hash = tx.hash();
    request.node.submit(tx, Impersonated::EVERYONE)?;
    reply(json!({ "hash": hash }))
}
