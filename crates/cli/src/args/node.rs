//! The arguments of `pila node`.

use std::{net::IpAddr, path::PathBuf, time::Duration};

use alloy_primitives::{Address, U256};
use anyhow::{Context, Result};
use clap::Args;
use pila_ethereum::{Upgrade, parse};
use pila_neo::wallet::Account;
use pila_neo_format::{Dialect, Hash160};
use pila_node::AllowedUrl;
use pila_sdk::neo;

use super::{chain::DataArg, fork::ForkArgs};

fn host(text: &str) -> Result<IpAddr> {
    let text = if text.eq_ignore_ascii_case("localhost") { "127.0.0.1" } else { text };
    text.trim_matches(['[', ']'])
        .parse()
        .ok()
        .context("expected an IP address, such as 127.0.0.1 or 0.0.0.0")
}

fn seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).context("expected seconds, at least 0.001")
}

/// An account that `--fund` names.
#[derive(Clone, Copy)]
pub(crate) enum Funded {
    Ethereum(Address),
    Neo(Hash160),
}

impl Funded {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        if text.len() == 34 || Account::development(Dialect::N3, text).is_some() {
            return neo::accounts::parse(Dialect::N3, text).map(Self::Neo);
        }
        Ok(Self::Ethereum(parse::address(text)?))
    }

    pub(crate) fn on_ethereum(&self) -> Option<Address> {
        if let Self::Ethereum(address) = self { Some(*address) } else { None }
    }

    pub(crate) fn on_neo(&self) -> Option<Hash160> {
        if let Self::Neo(account) = self { Some(*account) } else { None }
    }
}

#[derive(Args)]
pub(crate) struct NodeArgs {
    /// The command is `pila anvil`.
    #[arg(skip)]
    pub is_anvil: bool,

    #[command(flatten)]
    pub folder: DataArg,

    /// A throwaway chain: nothing is synced, and nothing is left behind
    #[arg(long, conflicts_with = "data")]
    pub temp: bool,

    /// Print only the address listened on, warnings and errors
    #[arg(long, short, visible_alias = "silent")]
    pub quiet: bool,

    /// Stop when standard input ends, as it does when the process that holds it is gone
    #[cfg(feature = "cluster")]
    #[arg(long, hide = true)]
    pub until_input_ends: bool,

    /// The port for Ethereum's HTTP and WebSocket; 0 takes a free one [default: 8545; in a cluster, the folder's]
    #[arg(long, short, help_heading = "Server")]
    pub port: Option<u16>,

    /// The port for Neo's [default: 50012, or a free one if that is taken or --port is 0]
    #[arg(long, value_name = "PORT", help_heading = "Server")]
    pub neo_port: Option<u16>,

    /// The address to listen on. Beyond loopback, the node signs nothing and has no development methods
    #[arg(long, value_name = "IP", default_value = "127.0.0.1", value_parser = host, help_heading = "Server")]
    pub host: IpAddr,

    /// Beyond loopback too, let anyone who can connect sign with the node's keys and edit the chain
    #[arg(long, help_heading = "Server")]
    pub allow_dev_methods: bool,

    /// Let pages of this origin use the node, beyond local ones; repeatable, `*` for all
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',', help_heading = "Server")]
    pub allow_origin: Vec<String>,

    /// A name by which clients may reach the node, beyond local ones; repeatable, `*` for all
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Server")]
    pub allow_host: Vec<String>,

    /// How long one call, estimate, trace, search of logs or sent transaction may run [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Server")]
    pub time_limit: Option<Duration>,

    /// Mine a block at this interval, not one for each transaction
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds, help_heading = "Mining")]
    pub block_time: Option<Duration>,

    /// Mine only when asked
    #[arg(long, alias = "no-mine", conflicts_with = "block_time", help_heading = "Mining")]
    pub no_mining: bool,

    /// Let any account send without a signature
    #[arg(long, alias = "auto-unlock", help_heading = "Mining")]
    pub auto_impersonate: bool,

    /// The gas price to suggest [default: the base fee and 1 gwei]
    #[arg(long, value_name = "WEI", value_parser = parse::number::<u128>, help_heading = "Mining")]
    pub gas_price: Option<u128>,

    /// [default: 31337, or the forked chain's]
    #[arg(long, value_name = "N", value_parser = parse::number::<u64>, help_heading = "Genesis")]
    pub chain_id: Option<u64>,

    /// The rules: frontier to osaka, bpo1, bpo2 or amsterdam [default: osaka, or the forked chain's]
    #[arg(long, value_name = "FORK", help_heading = "Genesis")]
    pub hardfork: Option<Upgrade>,

    /// How many accounts the node holds [default: 10]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(..=10_000), help_heading = "Genesis")]
    pub accounts: Option<u16>,

    /// What each starts with [default: 10000]
    #[arg(long, value_name = "ETHER", value_parser = parse::ether, help_heading = "Genesis")]
    pub balance: Option<U256>,

    /// Their phrase, which is never stored [default: test … junk]
    #[arg(
        long,
        short,
        value_name = "WORDS",
        env = "PILA_MNEMONIC",
        hide_env_values = true,
        help_heading = "Genesis"
    )]
    pub mnemonic: Option<String>,

    /// Another account to start with that balance; or one of N3's, with 10,000 NEO and 1,000,000 GAS; repeatable
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',', help_heading = "Genesis")]
    // Parsed later, as clap would repeat a key that is given here by mistake.
    pub fund: Vec<String>,

    /// The number that N3's signatures cover [default: 1234567]
    #[arg(long, value_name = "N", value_parser = parse::number::<u32>, help_heading = "Genesis")]
    pub neo_network: Option<u32>,

    /// The gas limit of blocks [default: 30000000; under Amsterdam, 200000000]
    #[arg(long, alias = "block-gas-limit", value_name = "GAS", value_parser = parse::number::<u64>, help_heading = "Genesis")]
    pub gas_limit: Option<u64>,

    /// The first base fee; 0 stays 0 [default: 1 gwei]
    #[arg(long, visible_alias = "block-base-fee-per-gas", value_name = "WEI", value_parser = parse::number::<u64>, help_heading = "Genesis")]
    pub base_fee: Option<u64>,

    /// The time at which the chain's clock starts, in seconds since 1970 [default: now]
    #[arg(long, value_name = "SECONDS", value_parser = parse::number::<u64>, help_heading = "Genesis")]
    pub timestamp: Option<u64>,

    /// The longest code that may be deployed [default: 24576; under Amsterdam, 65536]
    #[arg(long, value_name = "BYTES", value_parser = parse::number::<u32>, help_heading = "Genesis")]
    pub code_size_limit: Option<u32>,

    /// Let code of any length be deployed
    #[arg(long, conflicts_with = "code_size_limit", help_heading = "Genesis")]
    pub disable_code_size_limit: bool,

    /// Hold transactions to Osaka's 16,777,216 gas, not only to the block's limit
    #[arg(long, help_heading = "Genesis")]
    pub enable_tx_gas_limit: bool,

    /// Start from geth's genesis file, with all of Ethereum's rules and no funded accounts of the node's
    #[arg(long, visible_alias = "init", value_name = "FILE", help_heading = "Genesis", conflicts_with_all = [
        "chain_id", "hardfork", "balance", "gas_limit", "base_fee", "timestamp", "code_size_limit",
        "disable_code_size_limit", "enable_tx_gas_limit", "fork_url",
    ])]
    pub genesis: Option<PathBuf>,

    /// Start from anvil's dump of a state. A stored chain must be unchanged, or have loaded that dump before
    #[arg(long, value_name = "FILE", help_heading = "Genesis")]
    pub load_state: Option<PathBuf>,

    /// Taken for anvil's sake; steps can always be traced
    #[arg(long, hide = true)]
    pub steps_tracing: bool,

    #[command(flatten)]
    pub fork: ForkArgs,

    /// What a test invocation may use [default: 100]
    #[arg(long, value_name = "GAS", value_parser = neo::parse_gas, help_heading = "Neo")]
    pub neo_max_gas: Option<u64>,

    /// Let the oracle fetch under this URL; repeatable. Without it, contracts can make the node contact nobody
    #[arg(long, value_name = "URL", help_heading = "Neo")]
    pub oracle_allow: Vec<AllowedUrl>,
}
