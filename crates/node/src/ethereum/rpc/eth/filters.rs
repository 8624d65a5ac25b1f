//! Logs, filters and subscriptions.

use std::sync::Arc;

use alloy_eips::BlockNumberOrTag;
use alloy_primitives::{U64, U128};
use alloy_rpc_types_eth::{Filter, FilterBlockOption};
use serde::Deserialize;
use serde_json::{
    Map, Value, json,
    value::{RawValue, to_raw_value},
};

use super::blooms;
use crate::{
    RpcError,
    ethereum::{
        EthereumNode,
        rpc::{Request, find_header, lookup::number_of_tag, views, watchers::Topic},
    },
    jsonrpc::{METHOD_NOT_FOUND, Reply, Result, reply},
    limits,
};

/// A provider's backend that answers at all is taken to be fewer than this many blocks behind.
const LONGEST_LAG: u64 = 10_000;

fn filter(request: &Request<'_>, at: usize) -> Result<Filter> {
    let filter: Filter = request.optional(at)?.unwrap_or_default();
    if filter.address.len() + filter.topics.iter().map(|set| set.len()).sum::<usize>()
        > limits::FILTER_TERMS
    {
        return Err(RpcError::limit(format_args!(
            "a filter may have {} addresses and topics",
            limits::FILTER_TERMS
        )));
    }
    Ok(filter)
}

/// With `is_open_ended`, the range may reach past the head.
fn find_logs(
    node: &EthereumNode,
    filter: &Filter,
    is_open_ended: bool,
) -> Result<Vec<Arc<RawValue>>> {
    let ledger = node.ledger()?;
    let (first, last) = match filter.block_option {
        FilterBlockOption::AtBlockHash(hash) => {
            let header = find_header(node, &ledger, hash.into())?
                .ok_or_else(|| RpcError::failed("unknown block"))?;
            (header.number, header.number)
        }
        FilterBlockOption::Range { from_block, to_block } => {
            let number =
                |tag: Option<BlockNumberOrTag>| number_of_tag(&ledger, tag.unwrap_or_default());
            (number(from_block)?, number(to_block)?)
        }
    };
    if !is_open_ended && first.max(last) > ledger.head().number {
        return Err(RpcError::invalid_params("block range extends beyond current head block"));
    }
    if !is_open_ended && first > last {
        return Err(RpcError::invalid_params("invalid block range params"));
    }

    let mut found = Vec::new();
    let mut size = 0;
    let mut first_local = first;
    if let (Some(upstream), Some(forked_at)) =
        (&node.upstream, ledger.spec().forked_at.filter(|&it| first <= it))
    {
        let last_remote = last.min(forked_at);
        let mut params = json!(filter.clone().select(first..=last_remote));
        // The filter's sets are unordered, and the cache's key is the request's text, so they are sorted.
        sort_lists(&mut params);
        // The backend had all of the range if a log is of its last block, or if it ends long before the fork.
        let is_whole = |logs: &Vec<Map<String, Value>>| {
            let number = logs.last().and_then(|log| U64::deserialize(log.get("blockNumber")?).ok());
            let is_old = forked_at - last_remote >= LONGEST_LAG;
            number.is_some_and(|number| is_old || number == U64::from(last_remote))
        };
        for log in upstream.required("eth_getLogs", json!([params]), is_whole)? {
            found.push(to_raw_value(&log)?.into());
        }
        first_local = forked_at.saturating_add(1);
    }
    for header in blooms::matching_headers(node, &ledger, filter, first_local..=last) {
        let header = header?;
        for log in views::logs_of(&ledger, header)?.iter().filter(|log| filter.matches(&log.inner))
        {
            let text = to_raw_value(log)?;
            size += text.get().len();
            found.push(text.into());
        }
        if size > limits::HELD_REPLY_SIZE {
            let size = limits::HELD_REPLY_SIZE >> 20;
            return Err(RpcError::limit(format_args!(
                "the logs take over {size} MiB; ask for fewer blocks"
            )));
        }
    }
    Ok(found)
}

fn sort_lists(filter: &mut Value) {
    let sort = |list: &mut Value| {
        list.as_array_mut().into_iter().for_each(|list| list.sort_by_key(ToString::to_string));
    };
    filter.get_mut("address").into_iter().for_each(sort);
    filter
        .get_mut("topics")
        .and_then(|topics| topics.as_array_mut())
        .into_iter()
        .flatten()
        .for_each(sort);
}

pub(crate) fn logs(request: &Request<'_>) -> Reply {
    reply(find_logs(request.node, &filter(request, 0)?, false)?)
}

/// A log filter that starts at a past block returns the logs since then at its first poll.
pub(crate) fn new_log_filter(request: &Request<'_>) -> Reply {
    let node = request.node;
    let filter = filter(request, 0)?;
    if filter.get_from_block().zip(filter.get_to_block()).is_some_and(|(first, last)| first > last)
    {
        return Err(RpcError::invalid_params("invalid block range params"));
    }
    let from = filter.block_option.get_from_block();
    let starts_in_past = from.is_some_and(|tag| tag.is_number() || tag.is_earliest());
    let (id, head) = {
        let mut watchers = node.watchers.lock();
        let id = watchers.add_filter(node, Topic::Logs(Box::new(filter.clone())))?;
        (id, watchers.last_seen_block())
    };
    if starts_in_past {
        let last = filter.get_to_block().unwrap_or(head).min(head);
        let past = find_logs(node, &filter.to_block(U64::from(last)), true);
        let mut watchers = node.watchers.lock();
        match past {
            Ok(logs) => watchers.prepend(id, logs),
            Err(error) => {
                watchers.remove(id);
                return Err(error);
            }
        }
    }
    reply(id)
}

pub(crate) fn new_block_filter(request: &Request<'_>) -> Reply {
    reply(request.node.watchers.lock().add_filter(request.node, Topic::BlockHashes)?)
}

fn transaction_topic(request: &Request<'_>, at: usize) -> Result<Topic> {
    Ok(if request.optional(at)? == Some(true) {
        Topic::Transactions
    } else {
        Topic::TransactionHashes
    })
}

pub(crate) fn new_transaction_filter(request: &Request<'_>) -> Reply {
    reply(request.node.watchers.lock().add_filter(request.node, transaction_topic(request, 0)?)?)
}

pub(crate) fn changes(request: &Request<'_>) -> Reply {
    let id = request.required(0)?;
    let (_, items) = request.node.watchers.lock().poll(id, true)?;
    reply(items)
}

pub(crate) fn filter_logs(request: &Request<'_>) -> Reply {
    let id = request.required(0)?;
    let (Topic::Logs(filter), _) = request.node.watchers.lock().poll(id, false)? else {
        return Err(RpcError::failed("filter not found: it is not a filter of logs"));
    };
    reply(find_logs(request.node, &filter, true)?)
}

pub(crate) fn subscribe(request: &Request<'_>) -> Reply {
    let subscriber = request.subscriber.ok_or_else(|| {
        RpcError::new(METHOD_NOT_FOUND, "notifications not supported over HTTP; use WebSocket")
    })?;
    let topic = match request.required::<String>(0)?.as_str() {
        "newHeads" => Topic::Headers,
        "logs" => Topic::Logs(Box::new(filter(request, 1)?)),
        "newPendingTransactions" => transaction_topic(request, 1)?,
        "syncing" => Topic::Nothing,
        _ => {
            return Err(RpcError::invalid_params(
                "the subscriptions are newHeads, logs, newPendingTransactions and syncing",
            ));
        }
    };
    let (id, receiver) =
        request.node.watchers.lock().subscribe(request.node, topic, subscriber.backlog.clone())?;
    subscriber.opened.lock().push(receiver);
    reply(id)
}

pub(crate) fn remove(request: &Request<'_>) -> Reply {
    let id: U128 = request.required(0)?;
    reply(request.node.watchers.lock().remove(id))
}
