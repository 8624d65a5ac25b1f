//! How a node is to be set up.

use std::time::Duration;

use alloy_primitives::{Address, U256};
use pila_ethereum::{Genesis, Upgrade};
use pila_neo_format::Hash160;

use crate::{AllowedUrl, Event, ForkOptions};

/// How a node is to be set up. The default is anvil's.
#[derive(Default)]
pub struct Options {
    /// The chain to make, or to expect in the store.
    pub chain: ChainOptions,
    /// The N3 chain, which is in the same store.
    pub neo: NeoOptions,
    /// When Ethereum's blocks are made.
    pub mining: Mining,
    /// Anyone may send without a signature.
    pub auto_impersonate: bool,
    /// What `eth_gasPrice` gives, unless the base fee is higher.
    pub gas_price: Option<u128>,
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
    pub accounts: Option<u16>,
    /// In wei.
    pub balance: Option<U256>,
    pub fund: Vec<Address>,
    pub gas_limit: Option<u64>,
    pub base_fee: Option<u64>,
    pub timestamp: Option<u64>,
    pub code_size_limit: Option<u32>,
    pub enable_tx_gas_limit: bool,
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
}

/// When blocks are made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mining {
    /// For each transaction, before its sender is answered.
    #[default]
    Auto,
    /// At this interval, while the node is served.
    Every(Duration),
    /// Only when asked.
    Manual,
}
