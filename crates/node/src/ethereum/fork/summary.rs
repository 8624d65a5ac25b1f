//! What a node's user is told about its fork.

use alloy_primitives::B256;

use crate::{Client, Node, Result, ethereum::settings::wall_clock};

/// The chain that a node is a fork of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ForkSummary {
    /// Its URLs, with `***` for every part that may be a key. A stored fork may run without any.
    pub endpoints: Vec<String>,
    /// The forked block's number.
    pub block_number: u64,
    /// The hash of the forked block, or of the block that has replaced it.
    pub block_hash: B256,
    /// The forked block's time.
    pub block_timestamp: u64,
    /// The forked chain's id, which `--chain-id` does not change.
    pub chain_id: u64,
}

impl ForkSummary {
    /// What to tell the user of a resumed fork, who may take it for a fresh one.
    pub fn age_notice(&self) -> String {
        let seconds = wall_clock().saturating_sub(self.block_timestamp);
        let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
        let (unit, name) = units.into_iter().find(|it| seconds >= it.0).unwrap_or((1, "second"));
        let count = seconds / unit;
        format!(
            "The forked block is {count} {name}{} old. To drop your changes and fork the latest block, \
             call anvil_reset with {{\"forking\":{{}}}}; to keep them, start with --temp or another --data",
            if count == 1 { "" } else { "s" }
        )
    }
}

impl Node {
    /// `None` unless the Ethereum chain is a fork.
    pub fn fork(&self) -> Result<Option<ForkSummary>> {
        let Some(upstream) = &self.ethereum.upstream else { return Ok(None) };
        let ledger = self.ethereum.ledger()?;
        let point = upstream.point();
        Ok(Some(ForkSummary {
            endpoints: upstream.client().map(Client::urls_without_keys).unwrap_or_default(),
            block_number: point.number,
            block_hash: point.hash,
            block_timestamp: ledger.own_first_header()?.timestamp,
            chain_id: upstream.source.chain_id.get().copied().unwrap_or(ledger.spec().chain_id),
        }))
    }
}
