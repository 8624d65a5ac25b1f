//! What each upgrade of the network changed for blocks. Other code asks about a rule by name.

use std::{fmt, str::FromStr};

use pila_evm::{Fork, Rules};
use serde::{Deserialize, Serialize};

use super::BlobSchedule;

/// An upgrade of the network, also one that left the EVM as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Upgrade {
    Frontier,
    Homestead,
    TangerineWhistle,
    SpuriousDragon,
    Byzantium,
    Constantinople,
    Petersburg,
    Istanbul,
    MuirGlacier,
    Berlin,
    London,
    ArrowGlacier,
    GrayGlacier,
    Paris,
    Shanghai,
    Cancun,
    Prague,
    Osaka,
    Bpo1,
    Bpo2,
    Bpo3,
    Bpo4,
    Bpo5,
    Amsterdam,
}

use Upgrade::*;

/// The rules of one block.
#[derive(Clone, Copy, Debug)]
pub struct BlockRules {
    /// The last upgrade in force.
    pub upgrade: Upgrade,
    /// The rules of its transactions.
    pub evm: Rules,
    /// Wei for the miner. Even a reward of zero touches the miner's account.
    pub reward: Option<u128>,
    /// The block has a difficulty and may have uncles.
    pub proof_of_work: bool,
    /// A signature's `s` must be in the lower half (EIP-2).
    pub low_s: bool,
    /// Legacy transactions may name their chain (EIP-155).
    pub replay_protection: bool,
    /// A receipt has a status, not a state root (EIP-658).
    pub receipt_status: bool,
    /// The block has withdrawals (EIP-4895).
    pub withdrawals: bool,
    /// The block has blobs (EIP-4844) and a beacon root (EIP-4788).
    pub blobs: Option<BlobSchedule>,
    /// The blob fee has a floor tied to the base fee (EIP-7918).
    pub blob_reserve_price: bool,
    /// The block stores its parent's hash (EIP-2935) and gathers requests (EIP-7685).
    pub requests: bool,
    /// Those requests include builders' deposits and exits (EIP-8282).
    pub builder_requests: bool,
    /// The header has the hash of a block access list (EIP-7928).
    pub access_list: bool,
    /// The header has the beacon chain's slot (EIP-7843).
    pub slot_number: bool,
    /// The block adds up execution gas and state gas apart (EIP-8037), and refunds lower neither
    /// (EIP-7778). Its gas used is the larger sum.
    pub two_gas_sums: bool,
    /// The most bytes that the block may have (EIP-7934).
    pub max_size: Option<usize>,
    /// See [`Spec::number_offset`](super::Spec::number_offset).
    pub number_offset: i64,
}

impl Upgrade {
    /// Oldest first.
    pub const ALL: [Self; 24] = [
        Frontier,
        Homestead,
        TangerineWhistle,
        SpuriousDragon,
        Byzantium,
        Constantinople,
        Petersburg,
        Istanbul,
        MuirGlacier,
        Berlin,
        London,
        ArrowGlacier,
        GrayGlacier,
        Paris,
        Shanghai,
        Cancun,
        Prague,
        Osaka,
        Bpo1,
        Bpo2,
        Bpo3,
        Bpo4,
        Bpo5,
        Amsterdam,
    ];

    /// Whether it starts at a time, not at a block's number.
    pub fn is_timed(self) -> bool {
        self > Paris
    }

    /// Its rules, with mainnet's chain id and blob schedule.
    pub fn rules(self) -> BlockRules {
        const ETHER: u128 = 1_000_000_000_000_000_000;
        BlockRules {
            upgrade: self,
            evm: self.evm_rules(),
            reward: match self {
                _ if self >= Paris => None,
                _ if self >= Constantinople => Some(2 * ETHER),
                Byzantium => Some(3 * ETHER),
                _ => Some(5 * ETHER),
            },
            proof_of_work: self < Paris,
            low_s: self >= Homestead,
            replay_protection: self >= SpuriousDragon,
            receipt_status: self >= Byzantium,
            withdrawals: self >= Shanghai,
            blobs: self.blob_schedule(),
            blob_reserve_price: self >= Osaka,
            requests: self >= Prague,
            builder_requests: self >= Amsterdam,
            access_list: self >= Amsterdam,
            slot_number: self >= Amsterdam,
            two_gas_sums: self >= Amsterdam,
            max_size: (self >= Osaka).then_some(8 << 20),
            number_offset: 0,
        }
    }

    fn evm_rules(self) -> Rules {
        let rules = self.fork().rules();
        // EIP-1283, which test networks ran for a while.
        Rules {
            net_storage_metering: rules.net_storage_metering || self == Constantinople,
            ..rules
        }
    }

    /// The EVM's fork that is closest to this upgrade.
    pub fn fork(self) -> Fork {
        match self {
            Frontier => Fork::Frontier,
            Homestead => Fork::Homestead,
            TangerineWhistle => Fork::TangerineWhistle,
            SpuriousDragon => Fork::SpuriousDragon,
            Byzantium => Fork::Byzantium,
            Constantinople | Petersburg => Fork::Petersburg,
            Istanbul | MuirGlacier => Fork::Istanbul,
            Berlin => Fork::Berlin,
            London | ArrowGlacier | GrayGlacier => Fork::London,
            Paris => Fork::Paris,
            Shanghai => Fork::Shanghai,
            Cancun => Fork::Cancun,
            Prague => Fork::Prague,
            Osaka | Bpo1 | Bpo2 | Bpo3 | Bpo4 | Bpo5 => Fork::Osaka,
            Amsterdam => Fork::Amsterdam,
        }
    }

    /// Mainnet's blob schedule. From BPO3 to BPO5 it is that of Ethereum's tests.
    fn blob_schedule(self) -> Option<BlobSchedule> {
        let (target, max, update_fraction) = match self {
            Cancun => (3, 6, 3_338_477),
            Prague | Osaka => (6, 9, 5_007_716),
            Bpo1 => (10, 15, 8_346_193),
            Bpo2 | Amsterdam => (14, 21, 11_684_671),
            Bpo3 => (21, 32, 20_609_697),
            Bpo4 | Bpo5 => (14, 21, 13_739_630),
            _ => return None,
        };
        Some(BlobSchedule { target, max, update_fraction })
    }

    /// By how many blocks the difficulty bomb is delayed.
    pub(super) fn bomb_delay(self) -> u64 {
        match self {
            _ if self >= GrayGlacier => 11_400_000,
            ArrowGlacier => 10_700_000,
            London => 9_700_000,
            MuirGlacier | Berlin => 9_000_000,
            Constantinople | Petersburg | Istanbul => 5_000_000,
            Byzantium => 3_000_000,
            _ => 0,
        }
    }
}

impl fmt::Display for Upgrade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A name that is no upgrade's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no fork is named {0:?}; the forks are {all}", all = Upgrade::ALL.map(|u| u.to_string()).join(", "))]
pub struct UnknownUpgrade(pub String);

impl FromStr for Upgrade {
    type Err = UnknownUpgrade;

    /// Takes every name that a [`Fork`] does, and `latest` for the one that mainnet runs.
    fn from_str(text: &str) -> Result<Self, UnknownUpgrade> {
        let named = |name: &str| {
            Self::ALL.into_iter().find(|upgrade| upgrade.to_string().eq_ignore_ascii_case(name))
        };
        let fork =
            if text.eq_ignore_ascii_case("latest") { Ok(Fork::default()) } else { text.parse() };
        named(&text.replace([' ', '-', '_'], ""))
            .or_else(|| named(&fork.ok()?.to_string()))
            .ok_or_else(|| UnknownUpgrade(text.to_owned()))
    }
}
