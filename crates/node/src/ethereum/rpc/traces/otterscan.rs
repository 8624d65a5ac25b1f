//! What the Otterscan explorer shows of one transaction or one block.

use alloy_primitives::{Address, Bytes, U64, U256};
use pila_ethereum::{
    Block, Ledger,
    tracers::{FlatCall, FrameKind},
};
use serde::Serialize;
use serde_json::json;

use super::block_calls;
use crate::{
    RpcError,
    ethereum::rpc::{
        Hash, Request,
        lookup::{find_block, find_state},
        views::{self, BlockView, ReceiptView},
    },
    jsonrpc::{Reply, Result, reply},
};

/// The version of Otterscan's interface that these methods make up.
pub(crate) const API_LEVEL: u64 = 8;

pub(crate) fn has_code(request: &Request<'_>) -> Reply {
    let (state, _) = find_state(request.node, request.block(1)?)?;
    reply(state.info(request.required(0)?)?.is_some_and(|info| info.has_code()))
}

fn about_calls(request: &Request<'_>, answer: impl FnOnce(&[FlatCall]) -> Reply) -> Reply {
    block_calls::of_transaction(request.node, request.required::<Hash>(0)?.0, answer)
}

pub(crate) fn trace_transaction(request: &Request<'_>) -> Reply {
    #[derive(Serialize)]
    struct Entry<'a> {
        #[serde(rename = "type")]
        kind: FrameKind,
        depth: usize,
        from: Address,
        to: Address,
        value: U256,
        input: &'a Bytes,
        output: &'a Bytes,
    }
    about_calls(request, |calls| {
        let entries = calls.iter().map(|call| Entry {
            kind: call.kind,
            depth: call.path.len(),
            from: call.from,
            to: call.to.unwrap_or_default(),
            value: call.value,
            input: &call.input,
            output: &call.output,
        });
        reply(entries.collect::<Vec<_>>())
    })
}

/// The transfers of ether, self-destructs and creations.
pub(crate) fn internal_operations(request: &Request<'_>) -> Reply {
    let operation = |call: &FlatCall| {
        let kind = match call.kind {
            FrameKind::Call if !call.value.is_zero() => 0,
            FrameKind::SelfDestruct => 1,
            FrameKind::Create => 2,
            FrameKind::Create2 => 3,
            _ => return None,
        };
        let to = call.to.unwrap_or_default();
        Some(json!({ "type": kind, "from": call.from, "to": to, "value": call.value }))
    };
    about_calls(request, |calls| reply(calls.iter().filter_map(operation).collect::<Vec<_>>()))
}

/// The data of its revert, which is empty if it succeeded.
pub(crate) fn transaction_error(request: &Request<'_>) -> Reply {
    about_calls(request, |calls| {
        let failed = calls.first().filter(|top| top.has_failed());
        reply(failed.map(|top| top.output.clone()).unwrap_or_default())
    })
}

fn block(request: &Request<'_>) -> Result<(Ledger, Block)> {
    find_block(request.node, request.block(0)?)?.ok_or_else(|| RpcError::failed("block not found"))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CountedBlock<'a> {
    #[serde(flatten)]
    block: BlockView<'a>,
    transaction_count: usize,
}

pub(crate) fn block_details(request: &Request<'_>) -> Reply {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Details<'a> {
        block: CountedBlock<'a>,
        issuance: Issuance,
        total_fees: U256,
    }
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Issuance {
        block_reward: U256,
        uncle_reward: U256,
        issuance: U256,
    }
    let (ledger, block) = block(request)?;
    let Block { header, body, senders } = &block;
    let reward = U256::from(ledger.spec().rules_of(header).reward.unwrap_or(0));
    let eighths = |number: u64| 8_u64.saturating_sub(header.number.wrapping_sub(number));
    let uncle_reward =
        body.ommers.iter().map(|it| (reward * U256::from(eighths(it.number))) >> 3).sum();
    let block_reward = reward + (reward >> 5_u32) * U256::from(body.ommers.len());
    let receipts = ledger.receipts(header.number)?;
    reply(Details {
        block: CountedBlock {
            block: views::block(request.node, &block, false).without_transactions(),
            transaction_count: senders.len(),
        },
        issuance: Issuance { block_reward, uncle_reward, issuance: block_reward + uncle_reward },
        total_fees: views::receipts(request.node, &ledger, &block, &receipts)
            .map(|view| view().fee())
            .sum(),
    })
}

/// A receipt with its block's time.
#[derive(Serialize)]
pub(super) struct TimedReceipt {
    #[serde(flatten)]
    pub receipt: ReceiptView,
    pub timestamp: U64,
}

/// One page of a block's transactions, with their receipts.
pub(crate) fn block_transactions(request: &Request<'_>) -> Reply {
    #[derive(Serialize)]
    struct Page<'a> {
        fullblock: CountedBlock<'a>,
        receipts: Vec<TimedReceipt>,
    }
    let length: usize = request.number(2)?;
    let start = request.number::<usize>(1)?.saturating_mul(length);
    let (ledger, block) = block(request)?;
    let timestamp = U64::from(block.header.timestamp);
    let receipts = ledger.receipts(block.header.number)?;
    let receipts =
        views::receipts(request.node, &ledger, &block, &receipts).skip(start).take(length);
    let transactions = views::transactions(&block).skip(start).take(length).map(|view| view());
    reply(Page {
        fullblock: CountedBlock {
            block: views::block(request.node, &block, false)
                .with_transactions(transactions.collect()),
            transaction_count: block.senders.len(),
        },
        receipts: receipts.map(|view| TimedReceipt { receipt: view(), timestamp }).collect(),
    })
}
