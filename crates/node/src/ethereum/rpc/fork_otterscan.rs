//! Otterscan's views of blocks and transactions from before the fork.
//!
//! Few providers have the `ots_` methods, so the views are made from blocks, receipts and Parity's traces.

use alloy_primitives::{B256, U256};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Request, lookup::header_not_found};
use crate::{RpcError, ethereum::fork::Upstream, jsonrpc::Result};

const NO_ADDRESS: &str = "0x0000000000000000000000000000000000000000";

/// A block without its transactions but with their count, the transactions, and their receipts.
fn fetch_block(
    upstream: &Upstream,
    number: u64,
    is_whole: bool,
) -> Result<(Value, Vec<Value>, Vec<Value>)> {
    let mut block = upstream.block(number.into(), is_whole)?.ok_or_else(header_not_found)?;
    let listed = block.as_object_mut().and_then(|fields| fields.remove("transactions"));
    let Some(Value::Array(transactions)) = listed else { return Err(incomplete("a block")) };
    block["transactionCount"] = transactions.len().into();
    if transactions.is_empty() {
        return Ok((block, transactions, Vec::new()));
    }
    let has_all = |receipts: &Vec<Value>| {
        receipts.len() == transactions.len() && receipts.iter().all(Value::is_object)
    };
    let receipts = upstream.required("eth_getBlockReceipts", json!([block["number"]]), has_all)?;
    if !has_all(&receipts) {
        return Err(incomplete("a block's receipts"));
    }
    Ok((block, transactions, receipts))
}

fn incomplete(what: &str) -> RpcError {
    RpcError::internal(format_args!("the forked chain's node gave only a part of {what}"))
}

/// Rewards are not in a block or its receipts, and are given as zero.
pub(super) fn block_details(upstream: &Upstream, number: u64) -> Result<Value> {
    let (block, _, receipts) = fetch_block(upstream, number, false)?;
    let mut fees = U256::ZERO;
    for receipt in &receipts {
        let field =
            |name: &str| U256::deserialize(&receipt[name]).map_err(|_| incomplete("a receipt"));
        fees = fees.saturating_add(field("gasUsed")?.saturating_mul(field("effectiveGasPrice")?));
    }
    let issuance = json!({ "blockReward": "0x0", "uncleReward": "0x0", "issuance": "0x0" });
    Ok(json!({ "block": block, "issuance": issuance, "totalFees": fees }))
}

pub(super) fn block_transactions(
    upstream: &Upstream,
    number: u64,
    request: &Request<'_>,
) -> Result<Value> {
    let length: usize = request.number(2)?;
    let start = request.number::<usize>(1)?.saturating_mul(length);
    let page = |items: Vec<Value>| items.into_iter().skip(start).take(length).collect::<Vec<_>>();
    let (mut block, transactions, receipts) = fetch_block(upstream, number, true)?;
    let mut receipts = page(receipts);
    receipts.iter_mut().for_each(|receipt| receipt["timestamp"] = block["timestamp"].clone());
    block["transactions"] = page(transactions).into();
    Ok(json!({ "fullblock": block, "receipts": receipts }))
}

/// An entry of `ots_traceTransaction`, from one of `trace_transaction`.
fn entry(trace: &Value) -> Value {
    let first_of = |pointers: &[&str], default: &str| {
        let found = pointers.iter().find_map(|pointer| trace.pointer(pointer)?.as_str());
        found.unwrap_or(default).to_owned()
    };
    let kind = first_of(&["/action/callType", "/action/creationMethod", "/type"], "call");
    json!({
        "type": kind.replace("suicide", "selfdestruct").to_uppercase(),
        "depth": trace["traceAddress"].as_array().map_or(0, Vec::len),
        "from": first_of(&["/action/from", "/action/address"], NO_ADDRESS),
        "to": first_of(&["/action/to", "/result/address", "/action/refundAddress"], NO_ADDRESS),
        "value": first_of(&["/action/value", "/action/balance"], "0x0"),
        "input": first_of(&["/action/input", "/action/init"], "0x"),
        "output": first_of(&["/result/output", "/result/code"], "0x"),
    })
}

fn internal_operation(entry: Value) -> Option<Value> {
    let kind = match entry["type"].as_str()? {
        "CALL" if entry["value"] != "0x0" => 0,
        "SELFDESTRUCT" => 1,
        "CREATE" => 2,
        "CREATE2" => 3,
        _ => return None,
    };
    Some(json!({ "type": kind, "from": entry["from"], "to": entry["to"], "value": entry["value"] }))
}

/// Answers `ots_traceTransaction`, `ots_getInternalOperations` or `ots_getTransactionError`.
pub(super) fn transaction(upstream: &Upstream, method: &str, hash: B256) -> Result<Value> {
    let traces: Vec<Value> = upstream.fetch("trace_transaction", json!([hash]))?;
    let top = traces.first().ok_or_else(|| incomplete("a trace"))?;
    Ok(match method {
        "ots_traceTransaction" => traces.iter().map(entry).collect(),
        "ots_getInternalOperations" => {
            traces.iter().map(entry).filter_map(internal_operation).collect()
        }
        _ if top["error"].is_null() => json!("0x"),
        _ => entry(top)["output"].take(),
    })
}
