//! The ABIs of deployed contracts, kept under the hash of their code so that a revert or a reset
//! never leaves an address with another contract's.

use alloy_primitives::B256;
use pila_ethereum::{Ledger, parse::check_array_dimensions};
use serde_json::value::RawValue;

use crate::{
    ethereum::rpc::Request,
    jsonrpc::{Reply, Result, reply},
};

/// The prefix of an ABI's key. It is followed by the code's hash.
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
    check_array_dimensions(abi.get())?;
    reply(request.change(|mut ledger| {
        let key = key(request, &ledger)?;
        ledger.view_mut().set(key, abi.get().to_owned());
        Ok(ledger)
    })?)
}

/// Removes from `after` the ABIs of code that `before` had stored and that it has not.
pub(super) fn remove_undone(before: &Ledger, after: &mut Ledger) -> Result<()> {
    for entry in before.view().scan(ABIS) {
        let (key, _) = entry?;
        if let Ok(hash) = B256::try_from(&key[ABIS.len()..])
            && !after.has_code(hash)?
            && before.has_code(hash)?
        {
            after.view_mut().remove(key);
        }
    }
    Ok(())
}
