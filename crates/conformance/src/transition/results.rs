//! What a transition writes, in geth's forms.

use std::collections::BTreeMap;

use alloy_consensus::{Transaction, TxReceipt};
use alloy_primitives::{Address, B256, Bytes, Log, U64, hex, keccak256};
use anyhow::Result;
use pila_ethereum::{BlockRules, Built, Ledger, tracers::Eip3155};
use pila_evm::{Account, Execution};
use serde_json::{Value, json};

use super::Environment;

/// The block is never sealed, and geth's receipts name this in its place.
const STAND_IN_HASH: [u8; 2] = [0x13, 0x37];

/// Without the fields that are null.
fn compact(mut object: Value) -> Value {
    object
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}

pub(super) fn accounts(ledger: &Ledger) -> Result<Value> {
    let fields = |account: Account| {
        let slots: BTreeMap<B256, B256> =
            account.storage.into_iter().map(|(k, v)| (k.into(), v.into())).collect();
        compact(json!({
            "balance": account.balance,
            "nonce": (account.nonce > 0).then(|| U64::from(account.nonce)),
            "code": Some(account.code.bytes()).filter(|code| !code.is_empty()),
            "storage": Some(slots).filter(|slots| !slots.is_empty()),
        }))
    };
    let accounts =
        ledger.accounts()?.into_iter().map(|(address, account)| (address, fields(account)));
    Ok(json!(accounts.collect::<BTreeMap<Address, Value>>()))
}

pub(super) fn summary(
    built: &Built,
    environment: &Environment,
    rules: &BlockRules,
    rejected: Vec<Value>,
) -> Value {
    let header = &built.block.header;
    let logs: Vec<Log> = built.receipts.iter().flat_map(|receipt| receipt.logs.clone()).collect();
    let mut summary = compact(json!({
        "stateRoot": header.state_root,
        "txRoot": header.transactions_root,
        "receiptsRoot": header.receipts_root,
        "logsHash": keccak256(alloy_rlp::encode(logs)),
        "logsBloom": header.logs_bloom,
        "receipts": receipts(built, rules),
        "rejected": Some(rejected).filter(|rejected| !rejected.is_empty()),
        "gasUsed": U64::from(header.gas_used),
        "currentBaseFee": header.base_fee_per_gas.or(environment.given_base_fee()).map(U64::from),
        "withdrawalsRoot": header.withdrawals_root,
        "currentExcessBlobGas": header.excess_blob_gas.filter(|_| environment.tells_of_blobs()).map(U64::from),
        "blobGasUsed": header.blob_gas_used.filter(|_| environment.tells_of_blobs()).map(U64::from),
        "requestsHash": header.requests_hash,
        "blockAccessList": built.access_list.as_ref().map(|list| Bytes::from(alloy_rlp::encode(list))),
        "blockAccessListHash": header.block_access_list_hash,
    }));
    summary["currentDifficulty"] = json!(rules.proof_of_work.then_some(header.difficulty));
    summary["requests"] = json!(built.requests);
    summary
}

fn receipts(built: &Built, rules: &BlockRules) -> Vec<Value> {
    let header = &built.block.header;
    let block_hash = B256::right_padding_from(&STAND_IN_HASH);
    let mut gas_before = 0;
    let mut log_indices = 0_u64..;
    let receipts = built.block.transactions().zip(&built.receipts).enumerate().map(|(index, ((tx, sender), receipt))| {
        let logs = receipt.logs.iter().zip(&mut log_indices).map(|(log, log_index)| alloy_rpc_types_eth::Log {
            inner: log.clone(),
            block_hash: Some(block_hash),
            block_number: Some(header.number),
            block_timestamp: Some(header.timestamp),
            transaction_hash: Some(*tx.hash()),
            transaction_index: Some(index as u64),
            log_index: Some(log_index),
            removed: false,
        });
        let gas_used = receipt.cumulative_gas_used - std::mem::replace(&mut gas_before, receipt.cumulative_gas_used);
        let mut fields = compact(json!({
            "type": (!tx.is_legacy()).then(|| U64::from(tx.tx_type() as u8)),
            "root": receipt.status.as_post_state().map(Bytes::from).unwrap_or_default(),
            "status": U64::from(receipt.status()),
            "cumulativeGasUsed": U64::from(receipt.cumulative_gas_used),
            "logsBloom": receipt.bloom(),
            "logs": logs.collect::<Vec<_>>(),
            "transactionHash": tx.hash(),
            "contractAddress": if tx.is_create() { sender.create(tx.nonce()) } else { Address::ZERO },
            "gasUsed": U64::from(gas_used),
            "blobGasUsed": tx.blob_gas_used().map(U64::from),
            "blobGasPrice": tx.is_eip4844().then(|| rules.blob_base_fee(header.excess_blob_gas.unwrap_or(0))),
            "blockHash": block_hash,
            "blockNumber": U64::from(header.number),
            "transactionIndex": U64::from(index),
        }));
        fields["effectiveGasPrice"] = Value::Null;
        fields
    });
    receipts.collect()
}

/// The last line of a trace.
pub(super) fn trace_end(execution: &Execution) -> Value {
    compact(json!({
        "output": hex::encode(execution.output()),
        "gasUsed": U64::from(execution.gas.execution),
        "error": Eip3155::error(&execution.outcome),
    }))
}
