//! `env.json`: the block, and what of its parent is needed to work out the rest.

use std::collections::BTreeMap;

use alloy_consensus::EMPTY_OMMER_ROOT_HASH;
use alloy_eips::eip4895::Withdrawal;
use alloy_primitives::{Address, B256, U256};
use anyhow::{Context, Result, ensure};
use pila_ethereum::{
    BlockRules, Header, Spec, parse,
    parse::{Hex, Number},
};
use serde::Deserialize;

use super::Failure;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Environment {
    current_coinbase: Hex<Address>,
    current_gas_limit: Number<u64>,
    current_number: Number<u64>,
    current_timestamp: Number<u64>,
    current_difficulty: Option<Number<U256>>,
    current_random: Option<Number<U256>>,
    current_base_fee: Option<Number<u64>>,
    current_excess_blob_gas: Option<Number<u64>>,
    slot_number: Option<Number<u64>>,
    parent_difficulty: Option<Number<U256>>,
    parent_base_fee: Option<Number<u64>>,
    parent_gas_used: Option<Number<u64>>,
    parent_gas_limit: Option<Number<u64>>,
    parent_timestamp: Option<Number<u64>>,
    parent_uncle_hash: Option<Hex<B256>>,
    parent_excess_blob_gas: Option<Number<u64>>,
    parent_blob_gas_used: Option<Number<u64>>,
    parent_beacon_block_root: Option<Hex<B256>>,
    block_hashes: Option<BTreeMap<String, Hex<B256>>>,
    ommers: Option<Vec<Uncle>>,
    withdrawals: Option<Vec<WithdrawalFields>>,
}

#[derive(Deserialize)]
struct Uncle {
    /// How many blocks older it is.
    delta: Number<u64>,
    address: Hex<Address>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WithdrawalFields {
    index: Number<u64>,
    validator_index: Number<u64>,
    address: Hex<Address>,
    amount: Number<u64>,
}

fn given<T: Copy>(number: Option<Number<T>>) -> Option<T> {
    number.map(|number| number.0)
}

impl Environment {
    pub(super) fn header(&self, spec: &Spec) -> Result<(Header, BlockRules)> {
        let number = self.current_number.0;
        let timestamp = self.current_timestamp.0;
        let rules = spec.rules(number, timestamp, self.current_random.is_some());
        let parent = self.parent();
        ensure!(
            !rules.withdrawals || self.withdrawals.is_some(),
            "from Shanghai, env needs withdrawals"
        );
        ensure!(
            rules.blobs.is_none() || self.parent_beacon_block_root.is_some(),
            "from Cancun, env needs parentBeaconBlockRoot"
        );
        ensure!(
            !rules.evm.base_fee
                || self.current_base_fee.is_some()
                || (parent.base_fee_per_gas.is_some() && number > 0),
            "from London, env needs currentBaseFee or parentBaseFee"
        );
        let header = Header {
            parent_hash: self.block_hashes()?.remove(&parent.number).unwrap_or_default(),
            beneficiary: self.current_coinbase.0,
            difficulty: self.difficulty(&rules, &parent)?,
            number,
            timestamp,
            gas_limit: self.current_gas_limit.0,
            mix_hash: self.current_random.unwrap_or_default().0.into(),
            base_fee_per_gas: given(self.current_base_fee).or(rules.base_fee(&parent)),
            excess_blob_gas: given(self.current_excess_blob_gas).or(rules.excess_blob_gas(&parent)),
            slot_number: given(self.slot_number),
            parent_beacon_block_root: self.parent_beacon_block_root.as_ref().map(|root| root.0),
            ..Header::default()
        };
        Ok((header, rules))
    }

    pub(super) fn given_base_fee(&self) -> Option<u64> {
        given(self.current_base_fee)
    }

    pub(super) fn tells_of_blobs(&self) -> bool {
        self.current_excess_blob_gas.is_some() || self.parent_excess_blob_gas.is_some()
    }

    fn parent(&self) -> Header {
        let uncles =
            self.parent_uncle_hash.as_ref().map(|hash| hash.0).filter(|hash| !hash.is_zero());
        Header {
            number: self.current_number.0.wrapping_sub(1),
            timestamp: self.parent_timestamp.unwrap_or_default().0,
            difficulty: self.parent_difficulty.unwrap_or_default().0,
            ommers_hash: uncles.unwrap_or(EMPTY_OMMER_ROOT_HASH),
            gas_limit: self.parent_gas_limit.unwrap_or_default().0,
            gas_used: self.parent_gas_used.unwrap_or_default().0,
            base_fee_per_gas: given(self.parent_base_fee),
            excess_blob_gas: given(self.parent_excess_blob_gas),
            blob_gas_used: given(self.parent_blob_gas_used),
            ..Header::default()
        }
    }

    fn difficulty(&self, rules: &BlockRules, parent: &Header) -> Result<U256> {
        let difficulty = given(self.current_difficulty);
        let timestamp = self.current_timestamp.0;
        if !rules.proof_of_work {
            ensure!(self.current_random.is_some(), "from Paris, env needs currentRandom");
            ensure!(
                difficulty.is_none_or(|it| it.is_zero()),
                "from Paris, currentDifficulty must be zero"
            );
        } else if difficulty.is_none() {
            ensure!(
                self.parent_difficulty.is_some()
                    && self.current_number.0 > 0
                    && timestamp > parent.timestamp,
                "env needs currentDifficulty, or parentDifficulty and an earlier parentTimestamp"
            );
        }
        Ok(difficulty.unwrap_or_else(|| rules.difficulty(parent, timestamp)))
    }

    pub(super) fn block_hashes(&self) -> Result<BTreeMap<u64, B256>> {
        let hashes = self
            .block_hashes
            .iter()
            .flatten()
            .map(|(number, hash)| Ok((parse::number(number)?, hash.0)));
        hashes.collect::<Result<_>>().context("blockHashes").context(Failure::Json)
    }

    /// With only what their rewards depend on.
    pub(super) fn uncles(&self) -> Vec<Header> {
        let header = |uncle: &Uncle| Header {
            number: self.current_number.0.wrapping_sub(uncle.delta.0),
            beneficiary: uncle.address.0,
            ..Header::default()
        };
        self.ommers.iter().flatten().map(header).collect()
    }

    pub(super) fn withdrawals(&self) -> Vec<Withdrawal> {
        let withdrawal = |fields: &WithdrawalFields| Withdrawal {
            index: fields.index.0,
            validator_index: fields.validator_index.0,
            address: fields.address.0,
            amount: fields.amount.0,
        };
        self.withdrawals.iter().flatten().map(withdrawal).collect()
    }
}
