//! What a node's new chain is made from.

use std::path::PathBuf;

use alloy_chains::NamedChain;
use alloy_primitives::U256;
use anyhow::Result;
use clap::Args;
use pila_ethereum::{Upgrade, parse};

pub(crate) fn chain_id(text: &str) -> Result<u64> {
    match text.to_lowercase().parse::<NamedChain>() {
        Ok(chain) => Ok(chain as u64),
        Err(_) => Ok(parse::number(text)?),
    }
}

/// No gas limit pays for 4 GiB, so any higher limit is the same as that one.
fn bytes(text: &str) -> Result<u32> {
    Ok(parse::number::<u64>(text)?.try_into().unwrap_or(u32::MAX))
}

#[derive(Args)]
#[command(next_help_heading = "Genesis")]
pub(crate) struct GenesisArgs {
    /// A number, or a name such as sepolia [default: 31337, or the forked chain's]
    #[arg(long, alias = "chain", value_name = "N", value_parser = chain_id)]
    pub chain_id: Option<u64>,

    /// The rules: frontier to osaka, bpo1, bpo2 or amsterdam [default: osaka, or the forked chain's]
    #[arg(long, value_name = "FORK")]
    pub hardfork: Option<Upgrade>,

    /// How many accounts the node holds [default: 10]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(..=10_000))]
    pub accounts: Option<u16>,

    /// What each starts with [default: 10000]
    #[arg(long, value_name = "ETHER", value_parser = parse::ether)]
    pub balance: Option<U256>,

    /// Their phrase, which is never stored [default: test … junk]
    #[arg(long, short, value_name = "WORDS", env = "PILA_MNEMONIC", hide_env_values = true)]
    pub mnemonic: Option<String>,

    /// Make a new phrase of this many words, and print it
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "12", conflicts_with = "mnemonic_seed_unsafe")]
    pub mnemonic_random: Option<usize>,

    /// Make the phrase that anvil makes of this seed, and print it. Anyone can guess it
    #[arg(long, value_name = "SEED")]
    pub mnemonic_seed_unsafe: Option<u64>,

    /// The path to which each account's index is appended [default: m/44'/60'/0'/0/]
    #[arg(long, value_name = "PATH")]
    pub derivation_path: Option<String>,

    /// Another account to start with that balance; or one of N3's, with 10,000 NEO and 1,000,000 GAS; repeatable
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    // Parsed later, as clap would repeat a key that is given here by mistake.
    pub fund: Vec<String>,

    /// The number that N3's signatures cover [default: 1234567]
    #[arg(long, value_name = "N", value_parser = parse::number::<u32>)]
    pub neo_network: Option<u32>,

    /// The gas limit of blocks [default: 30000000; under Amsterdam, 200000000]
    #[arg(long, alias = "block-gas-limit", value_name = "GAS", value_parser = parse::number::<u64>)]
    pub gas_limit: Option<u64>,

    /// Give blocks the highest gas limit that there is
    #[arg(long, alias = "disable-gas-limit", conflicts_with = "gas_limit")]
    pub disable_block_gas_limit: bool,

    /// The first base fee; 0 stays 0 [default: 1 gwei]
    #[arg(long, visible_alias = "block-base-fee-per-gas", value_name = "WEI", value_parser = parse::number::<u64>)]
    pub base_fee: Option<u64>,

    /// The time at which the chain's clock starts, in seconds since 1970 [default: now]
    #[arg(long, value_name = "SECONDS", value_parser = parse::number::<u64>)]
    pub timestamp: Option<u64>,

    /// The longest code that may be deployed [default: 24576; under Amsterdam, 65536]
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    pub code_size_limit: Option<u32>,

    /// Let code of any length be deployed
    #[arg(long, conflicts_with = "code_size_limit")]
    pub disable_code_size_limit: bool,

    /// Hold transactions to Osaka's 16,777,216 gas, not only to the block's limit
    #[arg(long, alias = "tx-gas-limit")]
    pub enable_tx_gas_limit: bool,

    /// The most memory that a transaction's calls may have at once [default: 1 GiB]
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    pub memory_limit: Option<u32>,

    /// The number of the first block, unless the chain is a fork [default: 0]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    pub number: Option<u64>,

    /// Give each block a later second than the last, as Hardhat does
    #[arg(long)]
    pub distinct_timestamps: bool,

    /// How far the `safe` block is behind the head; `finalized` is twice as far [default: 0; for anvil, 32]
    #[arg(long, value_name = "N")]
    pub slots_in_an_epoch: Option<u64>,

    /// Start without the deterministic deployment proxy
    #[arg(long, alias = "no-create2")]
    pub disable_default_create2_deployer: bool,

    /// Start from geth's genesis file, with all of Ethereum's rules and no funded accounts of the node's
    #[arg(long, value_name = "FILE", conflicts_with = "init")]
    pub genesis: Option<PathBuf>,

    /// For anvil, add a genesis file's accounts to a development chain. For `pila node`, the same as --genesis
    #[arg(long, value_name = "FILE")]
    pub init: Option<PathBuf>,
}
