//! Telling whether an answer that is passed on to a client is whole, and about the block that was asked for.
//!
//! Only the fields that every chain has are required, as other chains add and drop the rest.

use alloy_primitives::{B256, U64, U256};
use serde::Deserialize;
use serde_json::Value;

use super::answers::{Data, Quantity};

/// Null passes where it means that the thing does not exist. So does any answer to a method that is not listed.
pub(super) fn is_well_formed(method: &str, params: &Value, answer: &Value) -> bool {
    let block = &params[0];
    match method {
        "eth_call" => Data::deserialize(answer).is_ok(),
        "eth_estimateGas" => is_quantity(answer),
        "eth_createAccessList" => has(answer, &["accessList", "gasUsed"]),
        "eth_simulateV1" => all(answer, |block| has(block, &["calls"])),
        "eth_getProof" => has(answer, &["accountProof", "balance", "nonce", "storageProof"]),
        "eth_getLogs" => all(answer, |log| is_log(log) && is_in_range(log, &params[0])),
        _ if answer.is_null() => true,
        "eth_getAccount" => has(answer, &["balance", "nonce", "codeHash"]),
        // A block that used no gas has no transactions to leave out.
        "eth_getBlockByNumber" | "eth_getBlockByHash"
            if answer["transactions"].is_null()
                && number(&answer["gasUsed"]) == Some(U64::ZERO) =>
        {
            true
        }
        "eth_getBlockByNumber" | "eth_getBlockByHash" if params[1] == true => {
            all(&answer["transactions"], is_transaction)
        }
        "eth_getBlockByNumber" | "eth_getBlockByHash" => {
            all(&answer["transactions"], |hash| B256::deserialize(hash).is_ok())
        }
        "eth_getBlockReceipts" => all(answer, |it| is_receipt(it) && is_in_block(it, block)),
        "eth_getTransactionReceipt" => is_receipt(answer),
        "eth_getTransactionByHash" => is_transaction(answer),
        "eth_getTransactionByBlockNumberAndIndex" | "eth_getTransactionByBlockHashAndIndex" => {
            is_transaction(answer) && is_in_block(answer, block)
        }
        "debug_getRawReceipts" => all(answer, |receipt| Data::deserialize(receipt).is_ok()),
        "trace_block" | "trace_transaction" => all(answer, |trace| has(trace, &["action"])),
        _ if method.contains("_getRaw") => Data::deserialize(answer).is_ok(),
        _ if method.contains("CountByBlock") || method.contains("TransactionCountBy") => {
            is_quantity(answer)
        }
        _ => true,
    }
}

fn has(object: &Value, fields: &[&str]) -> bool {
    fields.iter().all(|field| !object[field].is_null())
}

fn all(list: &Value, is_right: impl Fn(&Value) -> bool) -> bool {
    list.as_array().is_some_and(|items| items.iter().all(is_right))
}

fn is_quantity(value: &Value) -> bool {
    Quantity::<U256>::deserialize(value).is_ok()
}

fn is_transaction(tx: &Value) -> bool {
    has(tx, &["hash", "from"])
}

/// Before Byzantium, a receipt has a state root in place of a status.
fn is_receipt(receipt: &Value) -> bool {
    has(receipt, &["transactionHash", "blockNumber", "gasUsed"])
        && (has(receipt, &["status"]) || has(receipt, &["root"]))
        && all(&receipt["logs"], is_log)
}

fn is_log(log: &Value) -> bool {
    has(log, &["address", "topics", "data"])
}

/// `block` is a request's parameter: a number, a hash, or an object that has either.
fn is_in_block(item: &Value, block: &Value) -> bool {
    let block = block.get("blockHash").or(block.get("blockNumber")).unwrap_or(block);
    match B256::deserialize(block) {
        Ok(hash) => B256::deserialize(&item["blockHash"]).ok() == Some(hash),
        Err(_) => number(&item["blockNumber"]) == number(block),
    }
}

fn is_in_range(log: &Value, filter: &Value) -> bool {
    let range = number(&filter["fromBlock"]).unwrap_or(U64::ZERO)
        ..=number(&filter["toBlock"]).unwrap_or(U64::MAX);
    number(&log["blockNumber"]).is_some_and(|number| range.contains(&number))
}

pub(super) fn number(value: &Value) -> Option<U64> {
    U64::deserialize(value).ok()
}
