//! What gas costs now, and what it did.

use alloy_consensus::Transaction;
use alloy_eips::{BlockNumberOrTag, eip4844::DATA_GAS_PER_BLOB};
use alloy_primitives::{U64, U128, U256};
use alloy_rpc_types_eth::FeeHistory;
use pila_ethereum::{Ledger, SealedHeader};
use serde::Deserialize;
use serde_json::json;

use crate::{
    RpcError,
    ethereum::{
        EthereumNode,
        rpc::{Request, lookup::number_of_tag},
        settings,
    },
    jsonrpc::{Reply, Result, reply},
    limits,
};

const USUAL_TIP: u128 = 1_000_000_000;
const MAX_PERCENTILES: usize = 100;

/// Prices in the next block.
pub(crate) struct Fees {
    /// `None` before London.
    pub base: Option<u64>,
    pub tip: u128,
    pub blob: U256,
}

impl Fees {
    pub(crate) fn next(node: &EthereumNode, ledger: &Ledger) -> Result<Self> {
        let header = settings::next_header(ledger)?;
        let base = header.base_fee_per_gas;
        let above_base = |price: u128| price.saturating_sub(base.unwrap_or(0).into());
        Ok(Self {
            base,
            tip: node.gas_price.lock().map_or(USUAL_TIP, above_base),
            blob: ledger
                .spec()
                .rules_of(&header)
                .blob_base_fee(header.excess_blob_gas.unwrap_or(0)),
        })
    }

    pub(crate) fn gas_price(&self) -> u128 {
        self.tip.saturating_add(self.base.unwrap_or(0).into())
    }
}

fn next(request: &Request<'_>) -> Result<Fees> {
    Fees::next(request.node, &request.node.ledger()?)
}

pub(crate) fn gas_price(request: &Request<'_>) -> Reply {
    reply(U128::from(next(request)?.gas_price()))
}

pub(crate) fn priority_fee(request: &Request<'_>) -> Reply {
    reply(U128::from(next(request)?.tip))
}

pub(crate) fn base_fee(request: &Request<'_>) -> Reply {
    reply(next(request)?.base.map(U64::from))
}

pub(crate) fn blob_base_fee(request: &Request<'_>) -> Reply {
    reply(next(request)?.blob)
}

/// In a fork it goes back no further than the forked block.
pub(crate) fn history(request: &Request<'_>) -> Reply {
    let count = request.number::<U256>(0)?.saturating_to::<u64>().min(limits::LIST_LENGTH as u64);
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

    let mut headers = Vec::new();
    for header in
        ledger.headers_from(newest.saturating_sub(count.saturating_sub(1))).take(count as usize + 1)
    {
        headers.push(header?);
    }
    let after = headers.pop_if(|header| header.number > newest);
    headers.truncate(count as usize);
    let rules = |header: &SealedHeader| ledger.spec().rules_of(header);
    let fees = |header: &SealedHeader| {
        (header.base_fee_per_gas, rules(header).blob_base_fee(header.excess_blob_gas.unwrap_or(0)))
    };
    let last = after
        .as_ref()
        .map_or_else(|| next(request).map(|next| (next.base, next.blob)), |it| Ok(fees(it)))?;
    let (base_fees, blob_fees): (Vec<_>, Vec<_>) = headers
        .iter()
        .map(fees)
        .chain([last])
        .map(|(base, blob)| (U64::from(base.unwrap_or(0)), blob))
        .unzip();
    let ratio = |used: u64, limit: u64| used as f64 / limit.max(1) as f64;
    let blob_ratio = |header: &SealedHeader| {
        let most =
            rules(header).blobs.map_or(0, |schedule| u64::from(schedule.max) * DATA_GAS_PER_BLOB);
        ratio(header.blob_gas_used.unwrap_or(0), most)
    };
    let mut result = json!({
        "oldestBlock": U64::from(headers.first().map_or(0, |header| header.number)),
        "baseFeePerGas": base_fees,
        "baseFeePerBlobGas": blob_fees,
        "gasUsedRatio": headers.iter().map(|header| ratio(header.gas_used, header.gas_limit)).collect::<Vec<_>>(),
        "blobGasUsedRatio": headers.iter().map(blob_ratio).collect::<Vec<_>>(),
    });
    if !percentiles.is_empty() {
        let rewards = headers.into_iter().map(|header| tips(&ledger, header, &percentiles));
        result["reward"] = json!(rewards.collect::<Result<Vec<_>>>()?);
    }
    reply(result)
}

/// The tip at each percentile of a block's gas, cheapest first.
fn tips(ledger: &Ledger, header: SealedHeader, percentiles: &[f64]) -> Result<Vec<U128>> {
    let receipts = ledger.receipts(header.number)?;
    let block = ledger.block_of(header)?;
    let base_fee = block.header.base_fee_per_gas.unwrap_or(0);
    let mut gas_before = 0;
    let mut paid = Vec::new();
    for (tx, receipt) in block.body.transactions.iter().zip(receipts) {
        let gas = receipt.cumulative_gas_used.saturating_sub(gas_before);
        paid.push((tx.effective_tip_per_gas(base_fee).unwrap_or(0), gas));
        gas_before = receipt.cumulative_gas_used;
    }
    paid.sort_unstable();
    let tip_at = |percentile: &f64| {
        let threshold = (gas_before as f64 * percentile / 100.0) as u64;
        let mut gas_so_far = 0;
        let reached = paid.iter().find(|(_, gas)| {
            gas_so_far += gas;
            gas_so_far >= threshold
        });
        U128::from(reached.or(paid.last()).map_or(0, |(tip, _)| *tip))
    };
    Ok(percentiles.iter().map(tip_at).collect())
}
