//! Sending transactions, signed by the client or by the node.

use std::{
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use alloy_consensus::{EthereumTxEnvelope, TxEip4844WithSidecar};
use alloy_eips::{Decodable2718, Encodable2718};
use alloy_primitives::{Address, B256, Bytes, Signature, U256};
use alloy_rpc_types_eth::TransactionRequest;
use pila_ethereum::{
    BlockRules, Ledger, Rejection, SignedTransaction, check_transaction, decode_transaction,
    recover_sender, wallet, wallet::UnsignedTransaction,
};
use serde_json::json;

use super::{
    blobs::{self, Sidecar},
    blocks::find_receipt,
    unsigned::{complete, fill_gas},
};
use crate::{
    RpcError,
    ethereum::{
        EthereumNode,
        rpc::{Request, views},
        settings,
    },
    jsonrpc::{Reply, Result, reply},
};

/// How long a send waits for its receipt at most.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

type WithBlobs = EthereumTxEnvelope<TxEip4844WithSidecar<Sidecar>>;

/// Decodes a raw transaction. A blob transaction may come with its blobs, which are checked.
fn decode(bytes: &[u8], rules: &BlockRules) -> Result<(SignedTransaction, Option<Sidecar>)> {
    let rejection = match decode_transaction(bytes) {
        Ok(tx) => return Ok((tx, None)),
        Err(rejection) => rejection,
    };
    if let Ok(EthereumTxEnvelope::Eip4844(signed)) = WithBlobs::decode_2718_exact(bytes) {
        let (TxEip4844WithSidecar { tx, sidecar }, signature, hash) = signed.into_parts();
        // A transaction with too many blobs is refused for that, without the work of checking them.
        let most = rules.evm.blobs.map_or(0, |blobs| blobs.max_per_transaction);
        let sidecar = Some(sidecar).filter(|_| tx.blob_versioned_hashes.len() <= most);
        sidecar.iter().try_for_each(|sidecar| blobs::check(sidecar, &tx.blob_versioned_hashes))?;
        let tx = UnsignedTransaction::Eip4844(tx);
        return Ok((SignedTransaction::new_unchecked(tx, signature, hash), sidecar));
    }
    Err(match check_transaction(bytes, rules) {
        Ok(_) => {
            RpcError::rejected("insufficient funds: no account can pay 2^128 wei for a unit of gas")
        }
        Err(Rejection::Encoding(_)) => rejection.into(),
        Err(rejection) => rejection.into(),
    })
}

fn open_with_blobs(
    ledger: &Ledger,
    bytes: &[u8],
) -> Result<(SignedTransaction, Address, Option<Sidecar>)> {
    let rules = ledger.spec().rules_of(&settings::next_header(ledger)?);
    let (tx, sidecar) = decode(bytes, &rules)?;
    let sender = recover_sender(&tx, &rules)?;
    Ok((tx, sender, sidecar))
}

/// A raw transaction and its sender.
pub(crate) fn open_raw(ledger: &Ledger, bytes: &[u8]) -> Result<(SignedTransaction, Address)> {
    open_with_blobs(ledger, bytes).map(|(tx, sender, _)| (tx, sender))
}

fn submit_raw(request: &Request<'_>) -> Result<B256> {
    let bytes: Bytes = request.required(0)?;
    let (tx, sender, sidecar) = open_with_blobs(&request.node.ledger()?, &bytes)?;
    blobs::store(request, sidecar.as_ref())?;
    Ok(request.node.mempool.submit(request.node, tx, sender)?)
}

pub(crate) fn send_raw(request: &Request<'_>) -> Reply {
    reply(submit_raw(request)?)
}

/// EIP-7966.
pub(crate) fn send_raw_and_wait(request: &Request<'_>) -> Reply {
    submit_and_wait(request, submit_raw)
}

pub(crate) fn send_and_wait(request: &Request<'_>) -> Reply {
    submit_and_wait(request, submit)
}

/// Answers with the receipt. The second parameter is the most milliseconds to wait for it.
fn submit_and_wait(request: &Request<'_>, submit: fn(&Request<'_>) -> Result<B256>) -> Reply {
    let wait =
        request.optional_number(1)?.map_or(LONGEST_WAIT, Duration::from_millis).min(LONGEST_WAIT);
    let hash = submit(request)?;
    let node = request.node;
    let waiters = request.subscriber.map(|subscriber| &subscriber.backlog.awaiting_block);
    waiters.inspect(|count| _ = count.fetch_add(1, Ordering::Relaxed));
    let receipt =
        node.shared.wait_for(Instant::now() + wait, || find_receipt(node, &node.ledger()?, hash));
    waiters.inspect(|count| _ = count.fetch_sub(1, Ordering::Relaxed));
    reply(receipt?.ok_or_else(|| RpcError {
        data: Some(json!(hash)),
        ..RpcError::new(4, "the transaction is in the pool, but was not mined in time")
    })?)
}

/// The unsigned transaction in the first parameter, and its sender. If it names no sender, that is
/// the node's first account.
fn described(request: &Request<'_>) -> Result<(TransactionRequest, Address)> {
    let mut described: TransactionRequest = request.required(0)?;
    described.from = described.from.or(request.node.keys.first().map(pila_ethereum::Key::address));
    let sender =
        described.from.ok_or_else(|| RpcError::invalid_params("the transaction has no sender"))?;
    Ok((described, sender))
}

/// Fills in a transaction's missing fields, and signs it with the sender's key. If the node lacks
/// that key, the signature is a placeholder that impersonates the sender.
pub(crate) fn sign_or_impersonate(
    node: &EthereumNode,
    ledger: &Ledger,
    described: TransactionRequest,
) -> Result<SignedTransaction> {
    let sender = described.from.unwrap_or_default();
    let unsigned = complete(node, ledger, described)?;
    Ok(match node.key(sender) {
        Ok(key) => key.sign_transaction(unsigned),
        Err(_) => SignedTransaction::new_unhashed(unsigned, wallet::impersonation(sender)),
    })
}

pub(crate) fn send(request: &Request<'_>) -> Reply {
    reply(submit(request)?)
}

pub(crate) fn send_unsigned(request: &Request<'_>) -> Reply {
    reply(submit_unsigned(request)?)
}

fn submit(request: &Request<'_>) -> Result<B256> {
    let node = request.node;
    let (_, sender) = described(request)?;
    let impersonated = node.impersonated.lock();
    if !impersonated.everyone && !impersonated.accounts.contains(&sender) {
        node.key(sender)?;
    }
    drop(impersonated);
    submit_unsigned(request)
}

fn submit_unsigned(request: &Request<'_>) -> Result<B256> {
    let node = request.node;
    let (mut described, sender) = described(request)?;
    fill_gas(node, &mut described, true)?;
    if let Some(sidecar) = &described.sidecar {
        blobs::check(sidecar, &sidecar.versioned_hashes().collect::<Vec<_>>())?;
        blobs::store(request, Some(sidecar))?;
    }
    node.mine_or_pool(sender, |ledger| sign_or_impersonate(node, ledger, described.clone()))
}

fn raw_and_decoded(tx: &SignedTransaction, sender: Address) -> Reply {
    reply(
        json!({ "raw": Bytes::from(tx.encoded_2718()), "tx": views::transaction(tx, sender, None) }),
    )
}

pub(crate) fn sign_transaction(request: &Request<'_>) -> Reply {
    let node = request.node;
    let (mut described, sender) = described(request)?;
    let key = node.key(sender)?;
    fill_gas(node, &mut described, node.answers_like_anvil)?;
    let tx = key.sign_transaction(complete(node, &node.ledger()?, described)?);
    if node.answers_like_anvil {
        reply(Bytes::from(tx.encoded_2718()))
    } else {
        raw_and_decoded(&tx, sender)
    }
}

pub(crate) fn fill_transaction(request: &Request<'_>) -> Reply {
    let node = request.node;
    let (mut described, sender) = described(request)?;
    fill_gas(node, &mut described, false)?;
    let unsigned = complete(node, &node.ledger()?, described)?;
    let blank = Signature::new(U256::ZERO, U256::ZERO, false);
    raw_and_decoded(&SignedTransaction::new_unhashed(unsigned, blank), sender)
}
