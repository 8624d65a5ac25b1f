//! The difficulty of a block from before the merge.

use alloy_consensus::Header;
use alloy_primitives::U256;

use super::{BlockRules, Upgrade};

const LEAST_DIFFICULTY: u64 = 1 << 17;
const BOMB_PERIOD: u64 = 100_000;

impl BlockRules {
    /// The difficulty of a block on `parent` at this time; zero from the merge. A development chain
    /// from before the merge keeps the difficulty that it started with.
    pub fn difficulty(&self, parent: &Header, timestamp: u64) -> U256 {
        if !self.proof_of_work {
            return if self.evm.prevrandao { U256::ZERO } else { parent.difficulty };
        }
        let gap = i128::from(timestamp.saturating_sub(parent.timestamp));
        let steps = match self.upgrade {
            Upgrade::Frontier if gap < 13 => 1,
            Upgrade::Frontier => -1,
            upgrade if upgrade < Upgrade::Byzantium => 1 - gap / 10,
            _ => 1 + i128::from(!parent.ommers_hash_is_empty()) - gap / 9,
        };
        let change = (parent.difficulty >> 11_u32) * U256::from(steps.max(-99).unsigned_abs());
        let adjusted = if steps < 0 {
            parent.difficulty - change
        } else {
            parent.difficulty.saturating_add(change)
        };
        let age = parent.number.saturating_add(1).saturating_sub(self.upgrade.bomb_delay());
        let bomb = (age / BOMB_PERIOD)
            .checked_sub(2)
            .map_or(U256::ZERO, |power| U256::ONE.saturating_shl(power.min(256) as usize));
        adjusted.max(U256::from(LEAST_DIFFICULTY)).saturating_add(bomb)
    }
}
