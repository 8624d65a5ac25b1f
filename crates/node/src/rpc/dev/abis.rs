//! The ABIs of deployed contracts, kept under the hash of their code so that a revert or a reset
//! never leaves an address with another contract's.

use pila_ethereum::Ledger;
use serde_json::value::RawValue;

use crate::{
    Result,
    rpc::{Reply, Request, reply},
};

/// Then the code's hash.
const ABIS: &[u8] = b"na";

fn key(request: &Request<'_>, ledger: &Ledger) -> Result<Vec<u8>> {
    let account = ledger.state().info(request.required(0)?)?.unwrap_or_default();
    Ok([ABIS, account.code_hash.as_slice()].concat())
}

pub(crate) fn get(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let stored = ledger.view().get(&key(request, &ledger)?)?;
    reply(stored.map(|json| serde_json::from_slice::<Box<RawValue>>(&json)).transpose()?)
}

pub(crate) fn set(request: &Request<'_>) -> Reply {
    let abi: Box<RawValue> = request.required(1)?;
    reply(request.node.change(|mut ledger| {
        let key = key(request, &ledger)?;
        ledger.view_mut().set(key, abi.get().to_owned());
        Ok(ledger)
    })?)
}
