//! Requests about blocks up to the fork, which only the upstream node can answer.

use alloy_eips::BlockId;
use alloy_primitives::{Bytes, U64};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    ethereum::{
        mempool::stored,
        rpc::{Hash, Request, find_header, transaction_index},
    },
    jsonrpc::Result,
};

/// What a method is about.
enum Subject {
    /// The block that this parameter names.
    Block(usize),
    Transaction,
}

/// Every form that an answer may have.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Answer {
    Object(Map<String, Value>),
    List(Vec<Value>),
    Bytes(Bytes),
    Count(U64),
}

impl Answer {
    /// A backend that does not have a block yet may answer as if the block were empty.
    fn is_final(&self) -> bool {
        match self {
            Self::Object(fields) => !fields.is_empty(),
            Self::List(items) => !items.is_empty(),
            Self::Bytes(bytes) => !bytes.is_empty(),
            Self::Count(count) => !count.is_zero(),
        }
    }
}

fn subject(method: &str, request: &Request<'_>) -> Option<Subject> {
    Some(match method {
        // The transactions before the index are the upstream node's to run.
        "debug_traceCall" if matches!(transaction_index(request), Ok(Some(_))) => Subject::Block(1),
        "eth_getBlockByNumber"
        | "eth_getBlockByHash"
        | "eth_getBlockReceipts"
        | "eth_getBlockTransactionCountByNumber"
        | "eth_getBlockTransactionCountByHash"
        | "eth_getTransactionByBlockNumberAndIndex"
        | "eth_getTransactionByBlockHashAndIndex"
        | "eth_getUncleCountByBlockNumber"
        | "eth_getUncleCountByBlockHash"
        | "eth_getUncleByBlockNumberAndIndex"
        | "eth_getUncleByBlockHashAndIndex"
        | "eth_getBlockAccessList"
        | "debug_getRawBlockAccessList"
        | "debug_getRawHeader"
        | "debug_getRawBlock"
        | "debug_getRawReceipts"
        | "debug_traceBlockByNumber"
        | "debug_traceBlockByHash" => Subject::Block(0),
        "eth_getProof" => Subject::Block(2),
        "eth_getTransactionByHash"
        | "eth_getTransactionReceipt"
        | "eth_getRawTransactionByHash"
        | "debug_getRawTransaction"
        | "debug_traceTransaction" => Subject::Transaction,
        _ => return None,
    })
}

/// The upstream node's answer, or `None` if the request is this node's to answer.
pub(crate) fn answer(method: &str, request: &Request<'_>) -> Result<Option<Value>> {
    let node = request.node;
    let Some(upstream) = &node.upstream else { return Ok(None) };
    let Some(subject) = subject(method, request) else { return Ok(None) };
    let ledger = node.ledger()?;
    let mut params = request.values()?;
    match subject {
        Subject::Block(at) => {
            let block = request.optional(at)?.unwrap_or(BlockId::latest());
            let header = if block.is_pending() { None } else { find_header(node, &ledger, block)? };
            match header.filter(|header| Some(header.number) <= ledger.spec().forked_at) {
                Some(header) if !block.is_hash() => {
                    params.resize(params.len().max(at + 1), Value::Null);
                    params[at] = json!(U64::from(header.number));
                }
                Some(_) => {}
                None => return Ok(None),
            }
        }
        Subject::Transaction => {
            let Hash(hash) = request.required(0)?;
            if ledger.place_of(hash)?.is_some()
                || stored::find(&ledger, hash)?.is_some()
                || upstream
                    .before_fork("eth_getTransactionByHash", json!([hash]), "blockNumber")?
                    .is_none()
            {
                return Ok(None);
            }
        }
    }
    Ok(Some(if method.starts_with("debug_trace") {
        upstream.fetch(method, params.into())?
    } else {
        json!(upstream.fetch_cached(method, params.into(), Answer::is_final)?)
    }))
}
