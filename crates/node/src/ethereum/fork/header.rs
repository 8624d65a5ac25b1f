//! A forked chain's header, as its node gives it.

use alloy_eips::{eip4844::DATA_GAS_PER_BLOB, eip7685::EMPTY_REQUESTS_HASH};
use alloy_primitives::{Address, B256, Sealed, U64, U256};
use pila_ethereum::{Header, SealedHeader};
use serde::Deserialize;

/// What stands in for a gas limit of zero, by which a chain means that it has none. Arbitrum gives this value itself.
const UNLIMITED_GAS: u64 = 1 << 50;

/// The fields that running a call needs.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RemoteHeader {
    pub hash: B256,
    pub parent_hash: B256,
    number: U64,
    timestamp: U64,
    gas_limit: U256,
    gas_used: U64,
    miner: Option<Address>,
    state_root: Option<B256>,
    difficulty: Option<U256>,
    mix_hash: Option<B256>,
    base_fee_per_gas: Option<U64>,
    excess_blob_gas: Option<U64>,
    blob_gas_used: Option<U64>,
    parent_beacon_block_root: Option<B256>,
    block_access_list_hash: Option<B256>,
    slot_number: Option<U64>,
    /// Only Arbitrum's chains have it.
    l1_block_number: Option<U64>,
}

impl RemoteHeader {
    pub(crate) fn number(&self) -> u64 {
        self.number.to()
    }

    pub(super) fn timestamp(&self) -> u64 {
        self.timestamp.to()
    }

    /// Arbitrum keeps the version of ArbOS in the third quarter of the mix hash.
    pub(super) fn arbos_version(&self) -> u64 {
        U64::from_be_slice(&self.mix_hash.unwrap_or_default()[16..24]).to()
    }

    /// See [`Spec::number_offset`](pila_ethereum::Spec::number_offset).
    pub(crate) fn number_offset(&self) -> i64 {
        self.l1_block_number.map_or(0, |l1| l1.wrapping_sub(self.number).to::<u64>().cast_signed())
    }

    /// What `PREVRANDAO` gives. Chains without a beacon chain, such as Arbitrum and Polygon, still
    /// give their difficulty there.
    fn prevrandao(&self) -> B256 {
        let random = self.mix_hash.filter(|hash| !hash.is_zero() && self.l1_block_number.is_none());
        random.unwrap_or(self.difficulty.unwrap_or_default().into())
    }

    /// OP Stack chains have no blobs, and keep another measure in this field. Taken for blob gas,
    /// it would raise the next block's blob fee.
    fn blob_gas_used(&self) -> u64 {
        let used: u64 = self.blob_gas_used.unwrap_or_default().to();
        if used.is_multiple_of(DATA_GAS_PER_BLOB) { used } else { 0 }
    }
}

impl From<RemoteHeader> for SealedHeader {
    fn from(remote: RemoteHeader) -> Self {
        let mut header = Header {
            parent_hash: remote.parent_hash,
            number: remote.number.to(),
            timestamp: remote.timestamp.to(),
            gas_limit: match remote.gas_limit.saturating_to() {
                0 => UNLIMITED_GAS,
                limit => limit,
            },
            gas_used: remote.gas_used.to(),
            beneficiary: remote.miner.unwrap_or_default(),
            state_root: remote.state_root.unwrap_or_default(),
            difficulty: remote.difficulty.unwrap_or_default(),
            mix_hash: remote.prevrandao(),
            // In RLP a header's later fields need the earlier ones.
            base_fee_per_gas: Some(remote.base_fee_per_gas.unwrap_or_default().to()),
            withdrawals_root: Some(alloy_consensus::EMPTY_ROOT_HASH),
            blob_gas_used: Some(remote.blob_gas_used()),
            excess_blob_gas: Some(remote.excess_blob_gas.unwrap_or_default().to()),
            parent_beacon_block_root: remote.parent_beacon_block_root,
            ..Header::default()
        };
        if remote.block_access_list_hash.is_some() {
            header.parent_beacon_block_root.get_or_insert_default();
            header.requests_hash = Some(EMPTY_REQUESTS_HASH);
            header.block_access_list_hash = remote.block_access_list_hash;
            header.slot_number = remote.slot_number.map(|slot| slot.to());
        }
        Self::foreign(Sealed::new_unchecked(header, remote.hash))
    }
}
