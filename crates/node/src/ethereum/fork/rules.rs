//! The rules that a forked chain ran by.

use std::collections::BTreeMap;

use alloy_chains::Chain;
use alloy_hardforks::EthereumHardfork;
use pila_ethereum::{Header, Upgrade};

use crate::{Error, Result};

/// Whether the dates of a chain's upgrades are known.
pub(super) fn has_table(chain_id: u64) -> bool {
    EthereumHardfork::Shanghai.activation_timestamp(Chain::from_id(chain_id)).is_some()
}

/// The start of each upgrade that a chain had gone through at a block, as [`Spec::schedule`] has it.
///
/// Only Ethereum's mainnet and test networks have a full table. Any other chain gets Osaka, which runs all
/// that the older forks do. A header with a slot number shows that a chain has Amsterdam, also where the table
/// has no date for that yet.
///
/// [`Spec::schedule`]: pila_ethereum::Spec::schedule
pub(crate) fn schedule_until(chain_id: u64, block: &Header) -> Result<BTreeMap<Upgrade, u64>> {
    let has_amsterdam = block.slot_number.is_some();
    let chain = Chain::from_id(chain_id);
    let current = EthereumHardfork::from_chain_and_timestamp(chain, block.timestamp);
    let Some(current) = current.filter(|_| has_table(chain_id)) else {
        return Ok([(if has_amsterdam { Upgrade::Amsterdam } else { Upgrade::Osaka }, 0)].into());
    };
    let mut schedule = BTreeMap::new();
    let is_timed = current > EthereumHardfork::Paris;
    for &hardfork in EthereumHardfork::VARIANTS {
        // Upgrades up to the merge start at a block's number, and later ones at a time.
        let start = if hardfork <= EthereumHardfork::Paris {
            let start = hardfork.activation_block(chain).unwrap_or(0);
            Some(start).filter(|&start| is_timed || start <= block.number)
        } else {
            hardfork.activation_timestamp(chain).filter(|&start| start <= block.timestamp)
        };
        let Some(start) = start else { continue };
        let upgrade =
            hardfork.name().parse().map_err(|_| unsupported(chain, hardfork, &schedule))?;
        schedule.entry(upgrade).or_insert(start);
    }
    if has_amsterdam {
        schedule.entry(Upgrade::Amsterdam).or_insert(block.timestamp);
    }
    Ok(schedule)
}

fn unsupported(
    chain: Chain,
    hardfork: EthereumHardfork,
    earlier: &BTreeMap<Upgrade, u64>,
) -> Error {
    let newest = earlier.keys().next_back().unwrap_or(&Upgrade::Osaka).to_string().to_lowercase();
    Error::Unsupported(format!(
        "at that block {chain} has the rules of {hardfork}, which pila lacks; fork an earlier block, \
         or pass --hardfork {newest} to run it by older rules"
    ))
}
