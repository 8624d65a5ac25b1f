//! The fields of a block that a call or a simulation may replace.

use std::collections::BTreeMap;

use alloy_eips::eip4895::Withdrawals;
use alloy_primitives::{Address, B256, U64, U256};
use pila_ethereum::Header;
use serde::Deserialize;

/// The aliases are the names that other nodes, or other versions of geth, have.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BlockOverrides {
    #[serde(alias = "blockNumber")]
    pub number: Option<U256>,
    #[serde(alias = "timestamp")]
    pub time: Option<U64>,
    slot_number: Option<U64>,
    gas_limit: Option<U64>,
    difficulty: Option<U256>,
    #[serde(alias = "feeRecipient")]
    coinbase: Option<Address>,
    #[serde(alias = "prevRandao")]
    random: Option<B256>,
    #[serde(alias = "baseFeePerGas")]
    pub base_fee: Option<U256>,
    pub blob_base_fee: Option<U256>,
    #[serde(alias = "parentBeaconBlockRoot")]
    pub beacon_root: Option<B256>,
    pub withdrawals: Option<Withdrawals>,
    /// What `BLOCKHASH` gives, by the block's number.
    pub block_hash: Option<BTreeMap<u64, B256>>,
}

impl BlockOverrides {
    /// Sets the fields that a header has.
    pub(super) fn apply(&self, header: &mut Header) {
        header.number = self.number.map_or(header.number, |number| number.saturating_to());
        header.timestamp = self.time.map_or(header.timestamp, |time| time.to());
        header.slot_number = self.slot_number.map(|slot| slot.to()).or(header.slot_number);
        header.gas_limit = self.gas_limit.map_or(header.gas_limit, |limit| limit.to());
        header.beneficiary = self.coinbase.unwrap_or(header.beneficiary);
        header.difficulty = self.difficulty.unwrap_or(header.difficulty);
        header.mix_hash = self.random.unwrap_or(header.mix_hash);
        header.parent_beacon_block_root = self.beacon_root.or(header.parent_beacon_block_root);
        header.base_fee_per_gas =
            self.base_fee.map(|fee| fee.saturating_to()).or(header.base_fee_per_gas);
    }
}
