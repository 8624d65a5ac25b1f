//! How a node is to be set up.

use std::{num::NonZero, time::Duration};

use alloy_primitives::{Address, U256};
use pila_ethereum::{Genesis, Upgrade};
use pila_evm::InMemoryDatabase;
use pila_neo_format::Hash160;

use crate::{AllowedUrl, Event, ForkOptions, NeoForkOptions};

/// How a node is to be set up. The default is anvil's.
#[derive(Default)]
pub struct Options {
    /// The chain to make, or to expect in the store.
    pub chain: ChainOptions,
    /// The N3 chain, which is in the same store.
    pub neo: NeoOptions,
    /// When Ethereum's blocks are made.
    pub mining: Mining,
    /// Which transactions go into Ethereum's blocks.
    pub mining_policy: MiningPolicy,
    /// Anyone may send on Ethereum without a signature.
    pub auto_impersonate: bool,
    /// What `eth_gasPrice` gives, unless the base fee is higher.
    pub gas_price: Option<u128>,
    /// Unless `gas_price` is given, the node suggests no priority fee.
    pub suggests_no_tip: bool,
    /// Where anvil's answers differ from the specification's, the node gives anvil's.
    pub answers_like_anvil: bool,
    /// The node signs nothing, and has no development methods.
    pub is_public: bool,
    /// In place of [`limits::TIME_LIMIT`](crate::limits::TIME_LIMIT).
    pub time_limit: Option<Duration>,
    /// Is called with each event. It must not block.
    pub observer: Option<Box<dyn Fn(Event) + Send + Sync>>,
}

/// What a genesis fixes. For a new chain, what is not given takes its default. For a stored one it
/// is as stored, and what is given must agree.
#[derive(Default)]
#[allow(missing_docs)] // Each is the flag of `pila node` with its name.
pub struct ChainOptions {
    pub chain_id: Option<u64>,
    pub hardfork: Option<Upgrade>,
    pub mnemonic: Option<String>,
    pub derivation_path: Option<String>,
    pub accounts: Option<u16>,
    /// In wei.
    pub balance: Option<U256>,
    pub fund: Vec<Address>,
    pub gas_limit: Option<u64>,
    pub base_fee: Option<u64>,
    pub timestamp: Option<u64>,
    pub code_size_limit: Option<u32>,
    pub enable_tx_gas_limit: bool,
    pub memory_limit: Option<u32>,
    pub number: Option<u64>,
    pub slots_in_an_epoch: Option<u64>,
    pub distinct_timestamps: bool,
    pub disable_default_create2_deployer: bool,
    /// The beneficiary of a development chain's blocks.
    pub coinbase: Address,
    /// Further accounts of a development chain. They replace any that it would have at their addresses.
    pub alloc: InMemoryDatabase,
    pub fork: ForkOptions,
    /// A genesis with Ethereum's full rules, in place of a development chain's.
    pub genesis: Option<Genesis>,
}

/// The N3 chain. Its genesis is as for [`ChainOptions`].
#[derive(Default)]
pub struct NeoOptions {
    /// The number that its signatures cover.
    pub network: Option<u32>,
    /// Each gets 10,000 NEO and 1,000,000 GAS at genesis.
    pub fund: Vec<Hash160>,
    /// The datoshi that a test invocation may use; by default 100 GAS.
    pub max_gas: Option<u64>,
    /// Where the oracle may fetch.
    pub oracle_allow: Vec<AllowedUrl>,
    /// The chain to fork.
    pub fork: NeoForkOptions,
    /// When blocks are made.
    pub mining: Mining,
    /// Anyone may send without a signature.
    pub auto_impersonate: bool,
}

/// When blocks are made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mining {
    /// For each transaction, before its sender is answered.
    #[default]
    Auto,
    /// At this interval, while the node is served.
    Every(Duration),
    /// Both for each transaction and at this interval.
    Mixed(Duration),
    /// Only when asked.
    Manual,
}

impl Mining {
    pub(crate) fn is_automatic(self) -> bool {
        matches!(self, Self::Auto | Self::Mixed(_))
    }

    pub(crate) fn interval(self) -> Option<Duration> {
        match self {
            Self::Every(interval) | Self::Mixed(interval) => Some(interval),
            Self::Auto | Self::Manual => None,
        }
    }
}

/// How a development node admits transactions and fills blocks with them.
#[derive(Clone, Copy, Debug, Default)]
pub struct MiningPolicy {
    /// Blocks take transactions as they arrived, and not those with the highest tip first.
    pub is_first_in_first_out: bool,
    /// The most transactions in a block.
    pub max_transactions: Option<NonZero<usize>>,
    /// The mempool takes a transaction whatever its gas, its fees and its sender's balance. If it is still
    /// invalid when it is to be mined, it is dropped.
    pub skips_balance_checks: bool,
    /// A replacement needs only a higher fee cap, and not 10% more of both that and the tip.
    pub replaces_at_any_higher_fee: bool,
    /// A transaction whose fee cap is below a block's base fee is dropped, and does not wait for it to fall.
    pub drops_below_base_fee: bool,
    /// Each mined transaction and each `eth_call` is reported with an [`Event::Trace`].
    pub reports_traces: bool,
    /// Each call and each mined transaction, on either chain, is reported with an [`Event::Instructions`]. They
    /// then run much slower.
    pub counts_instructions: bool,
}
