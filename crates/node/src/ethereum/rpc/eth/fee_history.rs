//! What gas cost in past blocks.

use std::{collections::BTreeMap, sync::Arc};

use alloy_consensus::Transaction;
use alloy_eips::{BlockNumberOrTag, eip4844::DATA_GAS_PER_BLOB};
use alloy_primitives::{B256, U64, U128, U256};
use alloy_rpc_types_eth::FeeHistory;
use pila_ethereum::{Ledger, SealedHeader};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::fees::Fees;
use crate::{
    RpcError,
    ethereum::rpc::{Request, lookup::number_of_tag},
    jsonrpc::{Reply, Result, reply},
    limits,
};

const MAX_PERCENTILES: usize = 100;

/// All that a history says of one block.
pub(crate) struct BlockFees {
    parent: B256,
    base_fee: u64,
    blob_fee: U256,
    gas_ratio: f64,
    blob_gas_ratio: f64,
    /// Each tip that was paid, from the lowest, with the gas that paid this much or less.
    tips: Vec<(u128, u64)>,
}

impl BlockFees {
    fn read(ledger: &Ledger, header: SealedHeader) -> Result<Self> {
        let rules = ledger.spec().rules_of(&header);
        let ratio = |used: u64, limit: u64| used as f64 / limit.max(1) as f64;
        let max_blob_gas = rules.blobs.map_or(0, |blobs| u64::from(blobs.max) * DATA_GAS_PER_BLOB);
        Ok(Self {
            parent: header.parent_hash,
            base_fee: header.base_fee_per_gas.unwrap_or(0),
            blob_fee: rules.blob_base_fee(header.excess_blob_gas.unwrap_or(0)),
            gas_ratio: ratio(header.gas_used, header.gas_limit),
            blob_gas_ratio: ratio(header.blob_gas_used.unwrap_or(0), max_blob_gas),
            tips: tips(ledger, header)?,
        })
    }

    /// The tip at a percentile of the block's gas.
    fn tip_at(&self, percentile: f64) -> U128 {
        let Some(&(highest, all_gas)) = self.tips.last() else { return U128::ZERO };
        let threshold = (all_gas as f64 * percentile / 100.0) as u64;
        let reached = self.tips.get(self.tips.partition_point(|(_, gas)| *gas < threshold));
        U128::from(reached.map_or(highest, |(tip, _)| *tip))
    }
}

/// See [`BlockFees::tips`].
fn tips(ledger: &Ledger, header: SealedHeader) -> Result<Vec<(u128, u64)>> {
    let receipts = ledger.receipts(header.number)?;
    let block = ledger.block_of(header)?;
    let base_fee = block.header.base_fee_per_gas.unwrap_or(0);
    let mut gas_before = 0;
    let mut gas_by_tip = BTreeMap::<u128, u64>::new();
    for (tx, receipt) in block.body.transactions.iter().zip(receipts) {
        let gas = gas_by_tip.entry(tx.effective_tip_per_gas(base_fee).unwrap_or(0)).or_default();
        *gas = gas.saturating_add(receipt.cumulative_gas_used.saturating_sub(gas_before));
        gas_before = receipt.cumulative_gas_used;
    }
    let mut gas_so_far = 0_u64;
    let cumulate = |(tip, gas)| {
        gas_so_far = gas_so_far.saturating_add(gas);
        (tip, gas_so_far)
    };
    Ok(gas_by_tip.into_iter().map(cumulate).collect())
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct History {
    oldest_block: U64,
    base_fee_per_gas: Vec<U64>,
    base_fee_per_blob_gas: Vec<U256>,
    gas_used_ratio: Vec<f64>,
    blob_gas_used_ratio: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reward: Option<Vec<Vec<U128>>>,
}

/// How many blocks a history is to have: as many as were asked for, up to the limit.
pub(crate) fn block_count(request: &Request<'_>) -> Result<u64> {
    Ok(request.number::<U256>(0)?.saturating_to::<u64>().min(limits::LIST_LENGTH as u64))
}

/// In a fork it goes back no further than the forked block.
pub(crate) fn history(request: &Request<'_>) -> Reply {
    let count = block_count(request)?;
    let percentiles: Vec<f64> = request.optional(2)?.unwrap_or_default();
    let is_in_range = percentiles.iter().all(|percentile| (0.0..=100.0).contains(percentile));
    if !is_in_range || !percentiles.is_sorted() || percentiles.len() > MAX_PERCENTILES {
        return Err(RpcError::invalid_params(
            "the percentiles must be at most 100 rising numbers from 0 to 100",
        ));
    }
    let ledger = request.node.ledger()?;
    let newest = number_of_tag(&ledger, request.required::<BlockNumberOrTag>(1)?)?;
    if newest > ledger.head().number {
        return Err(RpcError::invalid_params("request beyond head block"));
    }
    if let Some(upstream) =
        request.node.upstream.as_ref().filter(|_| Some(newest) < ledger.spec().forked_at)
    {
        let params = json!([U64::from(count), U64::from(newest), percentiles]);
        // A backend that lags behind may end the history at its own head.
        let reaches_newest = |history: &FeeHistory| {
            history.oldest_block.checked_add(history.gas_used_ratio.len() as u64)
                == Some(newest + 1)
        };
        let is_final = |history: &serde_json::Map<_, _>| {
            FeeHistory::deserialize(history).is_ok_and(|history| reaches_newest(&history))
        };
        return reply(upstream.required("eth_feeHistory", params, is_final)?);
    }

    let blocks = blocks_until(request, &ledger, newest, count)?;
    let (next_base_fee, next_blob_fee) = match blocks_until(request, &ledger, newest + 1, 1)?.pop()
    {
        Some(next) => (next.base_fee, next.blob_fee),
        None => Fees::next(request.node, &ledger).map(|it| (it.base.unwrap_or(0), it.blob))?,
    };
    let tips = |block: &Arc<BlockFees>| percentiles.iter().map(|&it| block.tip_at(it)).collect();
    let oldest = if blocks.is_empty() { 0 } else { newest + 1 - blocks.len() as u64 };
    reply(History {
        oldest_block: U64::from(oldest),
        base_fee_per_gas: blocks
            .iter()
            .map(|it| it.base_fee)
            .chain([next_base_fee])
            .map(U64::from)
            .collect(),
        base_fee_per_blob_gas: blocks.iter().map(|it| it.blob_fee).chain([next_blob_fee]).collect(),
        gas_used_ratio: blocks.iter().map(|it| it.gas_ratio).collect(),
        blob_gas_used_ratio: blocks.iter().map(|it| it.blob_gas_ratio).collect(),
        reward: (!percentiles.is_empty()).then(|| blocks.iter().map(tips).collect()),
    })
}

/// Up to `count` blocks that end with `newest`, oldest first. They stop where the ledger lacks a block.
fn blocks_until(
    request: &Request<'_>,
    ledger: &Ledger,
    newest: u64,
    count: u64,
) -> Result<Vec<Arc<BlockFees>>> {
    let mut blocks = Vec::new();
    let Some(mut hash) = ledger.header(newest)?.map(|header| header.hash()) else {
        return Ok(blocks);
    };
    for number in (ledger.first_header()?.number..=newest).rev().take(count as usize) {
        let read = || match ledger.header(number)? {
            Some(header) if header.hash() == hash => {
                Ok(Some(Arc::new(BlockFees::read(ledger, header)?)))
            }
            _ => Ok(None),
        };
        let Some(block) = request.node.caches.fees.get_or_make(hash, read)? else { break };
        hash = block.parent;
        blocks.push(block);
    }
    blocks.reverse();
    Ok(blocks)
}
