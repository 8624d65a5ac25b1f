//! A fee history that starts on the forked chain and ends on the fork.

use alloy_eips::BlockNumberOrTag;
use alloy_primitives::U64;
use alloy_rpc_types_eth::FeeHistory;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Request, eth::fee_history, lookup::number_of_tag};
use crate::{ethereum::fork::Upstream, jsonrpc::Result};

/// The lists that have an entry for each block. Those of fees have one more, for the block after the last.
const LISTS: [&str; 5] =
    ["baseFeePerGas", "baseFeePerBlobGas", "gasUsedRatio", "blobGasUsedRatio", "reward"];

/// `None` unless the range has the forked block. If the upstream node cannot give its part, the history starts at
/// that block: the method may return fewer blocks than were asked for.
pub(super) fn history(
    request: &Request<'_>,
    upstream: &Upstream,
    forked_at: u64,
) -> Result<Option<Value>> {
    let count = fee_history::block_count(request)?;
    let newest = number_of_tag(&request.node.ledger()?, request.required::<BlockNumberOrTag>(1)?)?;
    let Some(own_count) = newest.checked_sub(forked_at).filter(|&own| own < count) else {
        return Ok(None);
    };
    let mut history: Value = serde_json::from_str(fee_history::history(request)?.get())?;

    let percentiles: Vec<f64> = request.optional(2)?.unwrap_or_default();
    let remote_count = (count - own_count).min(forked_at.saturating_add(1));
    let is_whole = |remote: &Map<String, Value>| {
        FeeHistory::deserialize(remote).is_ok_and(|remote| {
            let length = remote.gas_used_ratio.len();
            length > 0
                && remote.oldest_block.checked_add(length as u64 - 1) == Some(forked_at)
                && remote.base_fee_per_gas.len() == length + 1
                && (percentiles.is_empty() || remote.reward.is_some_and(|it| it.len() == length))
        })
    };
    let params = json!([U64::from(remote_count), U64::from(forked_at), percentiles]);
    let remote = upstream.required("eth_feeHistory", params, is_whole).ok().filter(is_whole);
    let Some(remote) =
        remote.map(Value::Object).filter(|_| history["oldestBlock"] == json!(U64::from(forked_at)))
    else {
        return Ok(Some(history));
    };

    let length = remote["gasUsedRatio"].as_array().map_or(0, Vec::len);
    for name in LISTS {
        let Some(own) = history.get_mut(name).and_then(Value::as_array_mut) else { continue };
        // A chain without blobs leaves their lists out.
        let zero = if name.ends_with("Ratio") { json!(0.0) } else { json!(U64::ZERO) };
        let entry = |at: usize| remote[name].get(at).unwrap_or(&zero).clone();
        own.splice(..own.len().min(1), (0..length).map(entry));
    }
    history["oldestBlock"] = remote["oldestBlock"].clone();
    Ok(Some(history))
}
