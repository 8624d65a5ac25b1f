//! One chain's schedule of upgrades.

use std::collections::BTreeMap;

use alloy_consensus::Header;
use alloy_eips::eip6110::MAINNET_DEPOSIT_CONTRACT_ADDRESS;
use alloy_primitives::{Address, Bytes, U256};
use pila_evm::BlobRules;
use serde::{Deserialize, Serialize};

use super::{BlobSchedule, BlockRules, UnknownUpgrade, Upgrade};

/// What a chain's genesis fixes beyond its first block. It is stored with the chain, as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spec {
    /// The chain id of EIP-155.
    pub chain_id: u64,
    /// The number or time from which each upgrade holds, and with it all earlier ones.
    pub schedule: BTreeMap<Upgrade, u64>,
    /// The total difficulty that brings the merge. It outranks Paris's number in the schedule.
    pub terminal_difficulty: Option<U256>,
    /// The block that moves the DAO's funds.
    pub dao_block: Option<u64>,
    /// Blob schedules that are not mainnet's.
    pub blob_schedules: BTreeMap<Upgrade, BlobSchedule>,
    /// The contract whose logs are deposits (EIP-6110).
    pub deposit_contract: Address,
    /// How a development chain departs from the rules.
    pub development: Option<Development>,
    /// The last block that belongs to the [`Remote`](crate::Remote) chain, if this is a fork of one.
    /// From that block on, the last upgrade of the schedule holds, whatever the time.
    pub forked_at: Option<u64>,
    /// The result of `NUMBER` minus the block's own number. It is nonzero on Arbitrum, where `NUMBER`
    /// returns a block number of the L1.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub number_offset: i64,
    /// Signatures, as r, s and v, for which `ecrecover` gives an account that did not make them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub impersonated_signatures: BTreeMap<Bytes, Address>,
}

fn is_zero(number: &i64) -> bool {
    *number == 0
}

/// A development chain has no rewards and no difficulty, needs no system contracts, puts no limit on a
/// block's access list, and lets accounts with code send.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Development {
    /// The limit on the size of code, in place of the fork's. Init code may be twice as long.
    pub code_size_limit: Option<u32>,
    /// Whether the cap on a transaction's gas limit holds (EIP-7825). Amsterdam's cap on execution gas holds
    /// either way, because results depend on it.
    pub caps_transaction_gas: bool,
    /// A lower limit on the bytes of a transaction's memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_limit: Option<u32>,
}

impl Spec {
    /// A chain with id 1 that has these rules from its start.
    pub fn at(upgrade: Upgrade) -> Self {
        Self {
            chain_id: 1,
            schedule: [(upgrade, 0)].into(),
            terminal_difficulty: None,
            dao_block: None,
            blob_schedules: BTreeMap::new(),
            deposit_contract: MAINNET_DEPOSIT_CONTRACT_ADDRESS,
            development: None,
            forked_at: None,
            number_offset: 0,
            impersonated_signatures: BTreeMap::new(),
        }
    }

    /// A network as Ethereum's tests name it: `Cancun`, `BerlinToLondonAt5`,
    /// `CancunToPragueAtTime15k` or `ArrowGlacierToParisAtDiffC0000`.
    pub fn named(name: &str) -> Result<Self, UnknownUpgrade> {
        let parts =
            name.split_once("To").and_then(|(from, rest)| Some((from, rest.split_once("At")?)));
        let Some((from, (to, start))) = parts else { return name.parse().map(Self::at) };
        let mut spec = Self::at(from.parse()?);
        let unknown = || UnknownUpgrade(name.to_owned());
        if let Some(total) = start.strip_prefix("Diff") {
            spec.terminal_difficulty =
                Some(U256::from_str_radix(total, 16).map_err(|_| unknown())?);
            return Ok(spec);
        }
        let start = start.trim_start_matches("Time").replace('k', "000");
        let start = start.parse().map_err(|_| unknown())?;
        if to == "Dao" {
            spec.dao_block = Some(start);
        } else {
            spec.schedule.insert(to.parse()?, start);
        }
        Ok(spec)
    }

    /// The rules of a block that exists.
    pub fn rules_of(&self, header: &Header) -> BlockRules {
        self.rules(header.number, header.timestamp, header.difficulty.is_zero())
    }

    /// The rules of a block on a parent with this total difficulty.
    pub fn rules_after(
        &self,
        parent: &Header,
        total_difficulty: U256,
        timestamp: u64,
    ) -> BlockRules {
        let is_merged = self.terminal_difficulty.is_some_and(|end| total_difficulty >= end);
        self.rules(parent.number.saturating_add(1), timestamp, is_merged)
    }

    /// `is_merged` counts only where a terminal difficulty decides the merge.
    pub fn rules(&self, number: u64, timestamp: u64, is_merged: bool) -> BlockRules {
        let holds = |&(&upgrade, &start): &(&Upgrade, &u64)| match upgrade {
            Upgrade::Paris if self.terminal_difficulty.is_some() => false,
            _ if self.forked_at.is_some_and(|last| number >= last) => true,
            _ => start <= if upgrade.is_timed() { timestamp } else { number },
        };
        let scheduled =
            self.schedule.iter().rfind(holds).map_or(Upgrade::Frontier, |(last, _)| *last);
        let has_merged = is_merged && self.terminal_difficulty.is_some();
        let mut rules = if has_merged { scheduled.max(Upgrade::Paris) } else { scheduled }.rules();

        rules.evm.chain_id = self.chain_id;
        rules.number_offset = self.number_offset;
        let earlier =
            self.schedule.range(..rules.upgrade).rfind(holds).map(|(upgrade, _)| *upgrade);
        rules.blobs = self.blob_schedule(rules.upgrade, earlier);
        rules.evm.blobs = rules.evm.blobs.zip(rules.blobs).map(|(own, schedule)| BlobRules {
            max_per_transaction: if rules.blob_reserve_price {
                own.max_per_transaction
            } else {
                schedule.max as usize
            },
            update_fraction: schedule.update_fraction,
        });
        if let Some(development) = self.development {
            development.relax(&mut rules);
        }
        rules
    }

    /// The blob schedule of an upgrade that follows `earlier` on this chain. Osaka and Amsterdam have none
    /// of their own, and keep the one that they find.
    fn blob_schedule(&self, upgrade: Upgrade, earlier: Option<Upgrade>) -> Option<BlobSchedule> {
        let inherits_from = match upgrade {
            Upgrade::Osaka => Some(Upgrade::Prague),
            Upgrade::Amsterdam => earlier.filter(|&earlier| earlier >= Upgrade::Prague),
            _ => None,
        };
        match (self.blob_schedules.get(&upgrade), inherits_from) {
            (Some(own), _) => Some(*own),
            (None, Some(earlier)) => self.blob_schedule(earlier, None),
            (None, None) => upgrade.rules().blobs,
        }
    }
}

impl Development {
    fn relax(self, rules: &mut BlockRules) {
        (rules.reward, rules.proof_of_work, rules.replay_protection) = (None, false, true);
        let evm = &mut rules.evm;
        evm.sender_has_no_code = false;
        evm.max_transaction_gas = evm.max_transaction_gas.filter(|_| self.caps_transaction_gas);
        evm.max_memory = self.memory_limit.map_or(evm.max_memory, |limit| limit as usize);
        if let Some(limit) = self.code_size_limit.map(|limit| limit as usize) {
            evm.max_code_size = Some(limit);
            evm.max_initcode_size = evm.max_initcode_size.map(|_| limit.saturating_mul(2));
        }
    }
}
