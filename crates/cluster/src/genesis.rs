//! The genesis file, which must be the same on every node of a cluster.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use alloy_primitives::{Address, B256, FixedBytes, U256, keccak256};
use pila_ethereum::Upgrade;
use pila_neo::PublicKey;
use pila_neo_format::Hash160;
use pila_node::ClusterGenesis;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, engine::encode};

/// The most validators in a cluster. Each is also a member of Neo's committee, and an N3 witness
/// has no room for more signatures.
pub const MAX_VALIDATORS: usize = 21;

/// Each funded account gets a ten-thousandth of all NEO.
const MAX_NEO_FUNDED: usize = 10_000;

/// The largest chain id that wallets accept (EIP-2294).
const MAX_CHAIN_ID: u64 = (1 << 52) - 20;

/// The end of the year 9999.
const LAST_TIME: u64 = 253_402_300_799;

/// A cluster's `genesis.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Genesis {
    /// The version of the rules by which blocks are made and signed, up to [`Self::FORMAT`].
    pub format: u32,
    /// The genesis timestamp, in seconds since 1970.
    pub time: u64,
    /// The validators. They propose in this order, and have one vote each.
    pub validators: Vec<GenesisValidator>,
    /// Ethereum's chain id.
    pub chain_id: u64,
    /// Ethereum's rules: Osaka, which the file leaves out, or Amsterdam.
    #[serde(default = "default_hardfork", skip_serializing_if = "is_default_hardfork")]
    pub hardfork: Upgrade,
    /// Ethereum's initial balances, in wei.
    pub balances: BTreeMap<Address, U256>,
    /// N3's network magic, which its signatures cover.
    pub neo_network: u32,
    /// N3's committee, with one key for each validator. Its multi-signature account, which needs
    /// more than two thirds of the keys, holds N3's supply.
    pub neo_committee: Vec<PublicKey>,
    /// N3 accounts that start with 10,000 NEO and 1,000,000 GAS each.
    pub neo_funded: BTreeSet<Hash160>,
}

/// A validator's name and the public keys of its [`Secret`](crate::Secret).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GenesisValidator {
    /// The validator's name in logs and in the cluster's status.
    pub name: String,
    /// Its Ed25519 key, for proposals and votes.
    pub key: B256,
    /// Its BLS12-381 key, for randomness.
    pub randomness_key: FixedBytes<48>,
}

fn default_hardfork() -> Upgrade {
    Upgrade::Osaka
}

fn is_default_hardfork(hardfork: &Upgrade) -> bool {
    *hardfork == default_hardfork()
}

fn are_distinct<T: Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> bool {
    let mut seen = HashSet::new();
    items.into_iter().all(|item| seen.insert(item))
}

impl Genesis {
    /// The format of new clusters. Format 1 differs only in N3's voter rewards, which it divides by
    /// a candidate's votes as of the election.
    pub const FORMAT: u32 = 2;

    /// Validates the genesis, and reports the first rule that it breaks.
    pub fn check(&self) -> Result<()> {
        let Self { validators, neo_committee, .. } = self;
        let supply = self.balances.values().try_fold(U256::ZERO, |sum, wei| sum.checked_add(*wei));
        let rules = [
            (
                (1..=Self::FORMAT).contains(&self.format),
                "its format is that of a later pila".to_owned(),
            ),
            (self.time <= LAST_TIME, "its time must be in seconds since 1970".to_owned()),
            (
                (1..=MAX_VALIDATORS).contains(&validators.len()),
                format!("a cluster has from 1 to {MAX_VALIDATORS} validators"),
            ),
            (
                are_distinct(validators.iter().map(|it| &it.name))
                    && are_distinct(validators.iter().map(|it| it.key)),
                "two validators have the same name or key".to_owned(),
            ),
            (
                neo_committee.len() == validators.len() && are_distinct(neo_committee),
                "Neo's committee must have one key of its own for each validator".to_owned(),
            ),
            (
                (1..=MAX_CHAIN_ID).contains(&self.chain_id),
                format!("the chain id must be from 1 to {MAX_CHAIN_ID}"),
            ),
            (
                matches!(self.hardfork, Upgrade::Osaka | Upgrade::Amsterdam),
                "a cluster's hardfork is Osaka or Amsterdam".to_owned(),
            ),
            (supply.is_some(), "the balances add up to 2^256 wei or more".to_owned()),
            (
                self.neo_funded.len() <= MAX_NEO_FUNDED,
                format!("there is NEO for {MAX_NEO_FUNDED} funded accounts"),
            ),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, cause)| Err(Error(cause)))
    }

    /// The hash that identifies the cluster. It does not depend on the JSON file's formatting.
    /// Every signature covers it.
    pub fn digest(&self) -> B256 {
        let validators = self.validators.iter().map(|it| (&it.name, it.key.0, it.randomness_key.0));
        let balances = self.balances.iter().map(|(to, wei)| (to.0.0, wei.to_be_bytes::<32>()));
        let mut encoded = encode(&(
            (self.format, self.time, validators.collect::<Vec<_>>()),
            (self.chain_id, balances.collect::<Vec<_>>()),
            self.neo_network,
            self.neo_committee.iter().map(PublicKey::as_bytes).collect::<Vec<_>>(),
            self.neo_funded.iter().map(|account| account.0).collect::<Vec<_>>(),
        ))
        .to_vec();
        // Osaka adds nothing, as stored clusters must keep their digests.
        if !is_default_hardfork(&self.hardfork) {
            encoded.extend(encode(&self.hardfork.to_string()));
        }
        keccak256(encoded)
    }

    /// How many validators must take part: more than two thirds.
    pub fn quorum(&self) -> usize {
        PublicKey::quorum(self.validators.len())
    }

    pub(crate) fn origin(&self) -> ClusterGenesis {
        ClusterGenesis {
            digest: self.digest(),
            time: self.time,
            chain_id: self.chain_id,
            hardfork: self.hardfork,
            balances: self.balances.clone().into_iter().collect(),
            neo_network: self.neo_network,
            neo_committee: self.neo_committee.clone(),
            neo_funded: self.neo_funded.iter().copied().collect(),
            rewards_by_votes_at_election: self.format == 1,
        }
    }
}
