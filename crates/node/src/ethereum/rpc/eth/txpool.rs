//! The `txpool` methods, which list the mempool.

use std::collections::BTreeMap;

use alloy_consensus::Transaction;
use alloy_primitives::{Address, U64};
use pila_ethereum::SignedTransaction;
use serde::Serialize;

use crate::{
    ethereum::{
        mempool::BySender,
        rpc::{Request, views},
    },
    jsonrpc::{Reply, reply},
};

fn halves<T: Serialize>(
    request: &Request<'_>,
    sender: Option<Address>,
    view: impl Fn(BySender) -> T,
) -> Reply {
    let [pending, queued] = request.node.pending_and_queued(sender)?.map(view);
    reply(BTreeMap::from([("pending", pending), ("queued", queued)]))
}

fn by_sender_and_nonce<T>(
    request: &Request<'_>,
    half: BySender,
    view: impl Fn(&SignedTransaction, Address) -> T,
) -> BTreeMap<String, BTreeMap<u64, T>> {
    let queue = |(sender, queue): (Address, Vec<SignedTransaction>)| {
        // The specification's keys have checksums.
        let key = if request.node.answers_like_anvil {
            format!("{sender:#x}")
        } else {
            sender.to_string()
        };
        (key, queue.iter().map(|tx| (tx.nonce(), view(tx, sender))).collect())
    };
    half.into_iter().map(queue).collect()
}

pub(crate) fn status(request: &Request<'_>) -> Reply {
    let [pending, queued] = request.node.mempool.count(request.node)?.map(U64::from);
    reply(BTreeMap::from([("pending", pending), ("queued", queued)]))
}

pub(crate) fn content(request: &Request<'_>) -> Reply {
    halves(request, None, |half| {
        by_sender_and_nonce(request, half, |tx, sender| views::transaction(tx, sender, None))
    })
}

pub(crate) fn content_from(request: &Request<'_>) -> Reply {
    halves(request, Some(request.required(0)?), |half| {
        let all =
            by_sender_and_nonce(request, half, |tx, sender| views::transaction(tx, sender, None));
        all.into_values().next().unwrap_or_default()
    })
}

pub(crate) fn inspect(request: &Request<'_>) -> Reply {
    halves(request, None, |half| {
        by_sender_and_nonce(request, half, |tx, _| {
            let to = tx.to().map_or("contract creation".to_owned(), |to| to.to_string());
            format!(
                "{to}: {} wei + {} gas × {} wei",
                tx.value(),
                tx.gas_limit(),
                tx.max_fee_per_gas()
            )
        })
    })
}
