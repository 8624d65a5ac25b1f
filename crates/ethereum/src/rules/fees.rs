//! The base fee and the blob fee of a block, from its parent's.

use alloy_consensus::Header;
use alloy_eips::eip4844::DATA_GAS_PER_BLOB;
use alloy_primitives::U256;
use serde::{Deserialize, Serialize};

use super::BlockRules;

const FIRST_BASE_FEE: u64 = 1_000_000_000;

/// The price of a blob has a floor, which is the cost of this much gas (EIP-7918).
const BLOB_BASE_COST: u64 = 1 << 13;

/// How many blobs a block should and may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlobSchedule {
    /// The fee rises after a block with more blobs than this.
    pub target: u32,
    /// The most blobs in a block.
    pub max: u32,
    /// The excess blob gas that raises the fee by a factor of e.
    #[serde(rename = "baseFeeUpdateFraction")]
    pub update_fraction: u64,
}

impl BlockRules {
    /// The base fee of a block on `parent` (EIP-1559); `None` before London.
    pub fn base_fee(&self, parent: &Header) -> Option<u64> {
        self.evm.base_fee.then(|| {
            let Some(fee) = parent.base_fee_per_gas else { return FIRST_BASE_FEE };
            let target = parent.gas_limit / 2;
            let distance = u128::from(parent.gas_used.abs_diff(target));
            let step = u128::from(fee) * distance / u128::from(target.max(1)) / 8;
            let step = u64::try_from(step).unwrap_or(u64::MAX);
            if parent.gas_used > target { fee.saturating_add(step.max(1)) } else { fee - step }
        })
    }

    /// The excess blob gas of a block on `parent`; `None` before Cancun.
    pub fn excess_blob_gas(&self, parent: &Header) -> Option<u64> {
        let BlobSchedule { target, max, .. } = self.blobs?;
        let excess = parent.excess_blob_gas.unwrap_or(0);
        let used = parent.blob_gas_used.unwrap_or(0);
        let target_gas = u64::from(target) * DATA_GAS_PER_BLOB;
        let Some(above_target) = excess.saturating_add(used).checked_sub(target_gas) else {
            return Some(0);
        };
        let reserve = U256::from(BLOB_BASE_COST) * U256::from(parent.base_fee_per_gas.unwrap_or(0));
        let price = self.blob_base_fee(excess).saturating_mul(U256::from(DATA_GAS_PER_BLOB));
        Some(if self.blob_reserve_price && reserve > price {
            let share =
                used.saturating_mul(max.saturating_sub(target).into()) / u64::from(max.max(1));
            excess.saturating_add(share)
        } else {
            above_target
        })
    }

    /// Wei for a unit of blob gas; zero before Cancun.
    pub fn blob_base_fee(&self, excess_blob_gas: u64) -> U256 {
        self.evm.blobs.map_or(U256::ZERO, |blobs| blobs.base_fee(excess_blob_gas))
    }
}
