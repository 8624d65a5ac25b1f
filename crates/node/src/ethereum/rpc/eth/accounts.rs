//! Accounts and their slots, at any block.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, Bytes, U64};
use pila_ethereum::State;
use serde_json::json;

use crate::{
    RpcError,
    ethereum::rpc::{
        Hash, Request, Word,
        lookup::{find_ledger, find_state},
    },
    jsonrpc::{Reply, Result, reply},
    limits,
};

fn state(request: &Request<'_>, block_at: usize) -> Result<State> {
    Ok(find_state(request.node, request.block(block_at)?)?.0)
}

pub(crate) fn balance(request: &Request<'_>) -> Reply {
    reply(state(request, 1)?.info(request.required(0)?)?.unwrap_or_default().balance)
}

pub(crate) fn nonce(request: &Request<'_>) -> Reply {
    let address = request.required(0)?;
    reply(U64::from(if request.block(1)?.is_pending() {
        request.node.mempool.next_nonce(request.node, &request.node.ledger()?, address)?
    } else {
        state(request, 1)?.info(address)?.unwrap_or_default().nonce
    }))
}

pub(crate) fn code(request: &Request<'_>) -> Reply {
    reply(state(request, 1)?.code_at(request.required(0)?)?.bytes())
}

pub(crate) fn info(request: &Request<'_>) -> Reply {
    let address = request.required(0)?;
    let state = state(request, 1)?;
    let info = state.info(address)?.unwrap_or_default();
    let code = state.code_at(address)?;
    reply(json!({ "balance": info.balance, "nonce": U64::from(info.nonce), "code": code.bytes() }))
}

/// The account as the state trie has it.
pub(crate) fn account(request: &Request<'_>) -> Reply {
    let address = request.required(0)?;
    let state = state(request, 1)?;
    let info = state.info(address)?.unwrap_or_default();
    reply(json!({
        "nonce": U64::from(info.nonce),
        "balance": info.balance,
        "storageRoot": state.storage_root(address)?,
        "codeHash": info.code_hash,
    }))
}

fn reply_with_code(request: &Request<'_>, hash: B256) -> Reply {
    reply(Bytes::from(request.node.ledger()?.code(hash)?.unwrap_or_default()))
}

/// Empty if the chain has no such code.
pub(crate) fn code_by_hash(request: &Request<'_>) -> Reply {
    reply_with_code(request, request.required::<Hash>(0)?.0)
}

/// Of the keys in geth's database, only those of code: `c` and then the code's hash.
pub(crate) fn database_entry(request: &Request<'_>) -> Reply {
    let key: Bytes = request.required(0)?;
    let hash = key.strip_prefix(b"c").and_then(|hash| B256::try_from(hash).ok());
    let invalid =
        || RpcError::invalid_params("a key is 0x63 and then the 32 bytes of a code's hash");
    reply_with_code(request, hash.ok_or_else(invalid)?)
}

pub(crate) fn slot(request: &Request<'_>) -> Reply {
    let key: Word = request.required(1)?;
    reply(B256::from(state(request, 2)?.slot(request.required(0)?, key.value)?))
}

fn check_slot_count(count: usize) -> Result<()> {
    if count > limits::LIST_LENGTH {
        return Err(RpcError::limit(format_args!(
            "a request may name {} slots",
            limits::LIST_LENGTH
        )));
    }
    Ok(())
}

pub(crate) fn slots(request: &Request<'_>) -> Reply {
    let wanted: BTreeMap<Address, Vec<Word>> = request.required(0)?;
    match wanted.values().map(Vec::len).sum() {
        0 => return Err(RpcError::invalid_params("empty request")),
        count => check_slot_count(count)?,
    }
    let state = state(request, 1)?;
    let mut values = BTreeMap::new();
    for (address, keys) in wanted {
        let read = |key: &Word| Ok(B256::from(state.slot(address, key.value)?));
        values.insert(address, keys.iter().map(read).collect::<Result<Vec<_>>>()?);
    }
    reply(values)
}

pub(crate) fn proof(request: &Request<'_>) -> Reply {
    let (address, keys): (Address, Vec<Word>) = (request.required(0)?, request.required(1)?);
    check_slot_count(keys.len())?;
    let (ledger, _turn) = find_ledger(request.node, request.block(2)?)?;
    if ledger.spec().forked_at.is_some() {
        return Err(RpcError::failed(
            "a fork has no whole trie, so it has proofs only up to the forked block",
        ));
    }
    let proof = ledger.proof(address, &keys.iter().map(|key| key.value).collect::<Vec<_>>())?;
    let state = ledger.into_state();
    let info = state.info(address)?.unwrap_or_default();
    let slot = |(key, proof): (&Word, _)| {
        // The key comes back in the form that it had.
        let shown = if key.is_padded { json!(B256::from(key.value)) } else { json!(key.value) };
        Ok(json!({ "key": shown, "value": state.slot(address, key.value)?, "proof": proof }))
    };
    reply(json!({
        "address": address,
        "balance": info.balance,
        "nonce": U64::from(info.nonce),
        "codeHash": info.code_hash,
        "storageHash": proof.storage_root,
        "accountProof": proof.account,
        "storageProof": keys.iter().zip(proof.slots).map(slot).collect::<Result<Vec<_>>>()?,
    }))
}
