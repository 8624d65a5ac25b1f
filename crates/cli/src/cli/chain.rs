//! The arguments of the commands that work on a chain.

use std::{env, net::IpAddr, path::PathBuf, time::Duration};

use alloy_primitives::{Address, U256};
use anyhow::{Context, Result, ensure};
use clap::Args;
use pila_ethereum::Upgrade;
use pila_neo_format::{Dialect, Hash160};
use pila_node::AllowedUrl;

use super::{CodeArgs, VmArg};
use crate::{input::values, neo};

pub(crate) const FORK_TIMEOUT_MS: u32 = 15_000;
pub(crate) const FORK_RETRIES: u32 = 4;

#[derive(Args, Default)]
pub(crate) struct DataArg {
    /// The folder that holds the chain
    #[arg(long, value_name = "DIR", default_value = ".pila", value_hint = clap::ValueHint::DirPath)]
    pub data: PathBuf,
}

/// Whether a flag's value is not from its environment variable, which may be meant for other commands.
pub(crate) fn is_typed(value: &Option<String>, variable: &str) -> bool {
    value.is_some() && *value != env::var(variable).ok()
}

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

fn reward(text: &str) -> Result<i128> {
    if text.starts_with('-') { Ok(text.parse()?) } else { values::number(text) }
}

#[derive(Clone, Copy)]
pub(crate) enum Funded {
    Ethereum(Address),
    Neo(Hash160),
}

impl Funded {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        if text.len() == 34 || neo::accounts::named(Dialect::N3, text).is_some() {
            return neo::accounts::parse(Dialect::N3, text).map(Self::Neo);
        }
        values::address(text).map(Self::Ethereum)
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
    #[arg(long, value_name = "WEI", value_parser = values::number::<u128>, help_heading = "Mining")]
    pub gas_price: Option<u128>,

    /// [default: 31337, or the forked chain's]
    #[arg(long, value_name = "N", value_parser = values::number::<u64>, help_heading = "Genesis")]
    pub chain_id: Option<u64>,

    /// The rules: frontier to osaka, bpo1 or bpo2 [default: osaka, or the forked chain's]
    #[arg(long, value_name = "FORK", help_heading = "Genesis")]
    pub hardfork: Option<Upgrade>,

    /// How many accounts the node holds [default: 10]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(..=10_000), help_heading = "Genesis")]
    pub accounts: Option<u16>,

    /// What each starts with [default: 10000]
    #[arg(long, value_name = "ETHER", value_parser = values::ether, help_heading = "Genesis")]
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
    #[arg(long, value_name = "N", value_parser = values::number::<u32>, help_heading = "Genesis")]
    pub neo_network: Option<u32>,

    /// The gas limit of blocks [default: 30000000]
    #[arg(long, alias = "block-gas-limit", value_name = "GAS", value_parser = values::number::<u64>, help_heading = "Genesis")]
    pub gas_limit: Option<u64>,

    /// The first base fee; 0 stays 0 [default: 1 gwei]
    #[arg(long, visible_alias = "block-base-fee-per-gas", value_name = "WEI", value_parser = values::number::<u64>, help_heading = "Genesis")]
    pub base_fee: Option<u64>,

    /// The time at which the chain's clock starts, in seconds since 1970 [default: now]
    #[arg(long, value_name = "SECONDS", value_parser = values::number::<u64>, help_heading = "Genesis")]
    pub timestamp: Option<u64>,

    /// The longest code that may be deployed [default: 24576]
    #[arg(long, value_name = "BYTES", value_parser = values::number::<u32>, help_heading = "Genesis")]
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

    /// Start from the state of the chain at this URL, which is never stored or shown; URL@N names the block
    #[arg(
        long,
        short,
        alias = "rpc-url",
        value_name = "URL",
        env = "PILA_FORK_URL",
        hide_env_values = true,
        help_heading = "Fork"
    )]
    pub fork_url: Option<String>,

    /// The block to start from [default: the latest]
    #[arg(long, value_name = "N", value_parser = values::number::<u64>, help_heading = "Fork")]
    pub fork_block_number: Option<u64>,

    /// How long a request to that URL may take
    #[arg(long, value_name = "MS", default_value_t = FORK_TIMEOUT_MS, value_parser = clap::value_parser!(u32).range(1..), help_heading = "Fork")]
    pub timeout: u32,

    /// How often one that fails is tried again, within twice the time-out
    #[arg(long, value_name = "N", default_value_t = FORK_RETRIES, help_heading = "Fork")]
    pub retries: u32,

    /// What a test invocation may use [default: 100]
    #[arg(long, value_name = "GAS", value_parser = neo::parse_gas, help_heading = "Neo")]
    pub neo_max_gas: Option<u64>,

    /// Let the oracle fetch under this URL; repeatable. Without it, contracts can make the node contact nobody
    #[arg(long, value_name = "URL", help_heading = "Neo")]
    pub oracle_allow: Vec<AllowedUrl>,
}

/// What `deploy`, `call` and `send` share.
#[derive(Args, Default)]
pub(crate) struct TargetArgs {
    #[command(flatten)]
    pub folder: DataArg,

    /// A running node, in place of the folder
    #[arg(long, visible_alias = "rpc-url", value_name = "URL")]
    pub rpc: Option<String>,

    /// The phrase of a folder's accounts, if it is not the default
    #[arg(long, value_name = "WORDS", env = "PILA_MNEMONIC", hide_env_values = true)]
    pub mnemonic: Option<String>,

    /// Where a folder's fork reads what it has not cached
    #[arg(long, value_name = "URL", env = "PILA_FORK_URL", hide_env_values = true)]
    pub fork_url: Option<String>,

    /// The sender: an address, or alice, bob, carol, dave or erin; on Ethereum also an account's index, and on Neo committee [default: 0, or committee]
    #[arg(long, visible_alias = "sender", value_name = "ACCOUNT")]
    pub from: Option<String>,

    /// Wei to send, or an amount such as 1.5ether [default: 0]
    #[arg(long, value_name = "WEI", value_parser = values::number::<U256>)]
    pub value: Option<U256>,

    /// The gas limit; on Neo, in GAS [default: an estimate]
    #[arg(long)]
    pub gas: Option<String>,

    /// Neo: another account that signs; repeatable
    #[arg(long, value_name = "ACCOUNT")]
    pub signer: Vec<String>,

    /// N3: where the signatures count: None, CalledByEntry, Global, or contracts [default: CalledByEntry]
    #[arg(long, value_delimiter = ',')]
    pub scope: Vec<String>,

    /// The ABI or the manifest, as JSON, for a contract that has none with it or remembered
    #[arg(long, visible_alias = "manifest", value_name = "FILE")]
    pub abi: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

impl TargetArgs {
    /// In datoshi.
    pub(crate) fn neo_gas(&self) -> Result<Option<u64>> {
        self.gas.as_deref().map(neo::parse_gas).transpose().context("--gas")
    }

    /// For `--rpc`, where the node has its own accounts and its own source.
    pub(crate) fn refuse_folder_flags(&self) -> Result<()> {
        ensure!(
            !is_typed(&self.mnemonic, "PILA_MNEMONIC"),
            "--mnemonic is for a data folder; with --rpc, sign with --key-file"
        );
        ensure!(
            !is_typed(&self.fork_url, "PILA_FORK_URL"),
            "--fork-url is for a data folder, not for --rpc"
        );
        Ok(())
    }

    pub(crate) fn refuse_neo_flags(&self) -> Result<()> {
        ensure!(
            self.signer.is_empty() && self.scope.is_empty(),
            "--signer and --scope are for Neo"
        );
        Ok(())
    }

    pub(crate) fn refuse_ethereum_flags(&self) -> Result<()> {
        ensure!(self.value.is_none(), "--value is for Ethereum; on Neo, send a token's transfer");
        self.neo_gas().map(drop)
    }
}

#[derive(Args)]
pub(crate) struct KeyArg {
    /// Sign with the key in this file: hex, or on Neo also WIF. On N3, several keys sign as their shared account
    #[arg(long, value_name = "FILE")]
    pub key_file: Option<PathBuf>,

    /// The key itself, which other users of this machine can see in the list of processes
    #[arg(long, value_name = "HEX", env = "PILA_PRIVATE_KEY", hide_env_values = true)]
    pub private_key: Option<String>,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct DeployArgs {
    #[command(flatten)]
    pub code: CodeArgs,

    /// The constructor's arguments. Without an ABI, give their types first, '(uint256,string)', or
    /// all of them encoded as hex. On N3, the one argument of `_deploy`
    pub args: Vec<String>,

    /// The same, as `run` takes them
    #[arg(long, value_name = "ARG", num_args = 1.., conflicts_with = "args")]
    pub constructor_args: Vec<String>,

    /// N3: replace the deployed contract of the same name, through its method `update`
    #[arg(long)]
    pub update: bool,

    #[command(flatten)]
    pub target: TargetArgs,

    #[command(flatten)]
    pub key: KeyArg,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct InvocationArgs {
    /// The contract's address; on Neo also its hash or its name
    #[arg(value_name = "ADDRESS")]
    pub contract: String,

    /// The function: its name if the ABI is known, or else 'balanceOf(address) returns (uint256)'
    #[arg(value_name = "NAME")]
    pub function: Option<String>,

    /// Its arguments, such as 42, 1.5ether, -1, 0xab…, true, text, `[1,2]` or `(1,true)`
    pub args: Vec<String>,

    /// Call data, in place of a function
    #[arg(long, value_name = "HEX", conflicts_with = "function")]
    pub input: Option<String>,

    #[command(flatten)]
    pub vm: VmArg,

    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Args)]
pub(crate) struct CallArgs {
    #[command(flatten)]
    pub invocation: InvocationArgs,

    /// Call on the state at this block [default: the latest]
    #[arg(long, value_name = "N", value_parser = values::number::<u64>)]
    pub block: Option<u64>,
}

#[derive(Args)]
pub(crate) struct SendArgs {
    #[command(flatten)]
    pub invocation: InvocationArgs,

    #[command(flatten)]
    pub key: KeyArg,
}

#[derive(Args)]
pub(crate) struct ImportArgs {
    /// Blocks in RLP, as `geth export` writes them
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// geth's genesis file; needed unless the folder has the chain already
    #[arg(long, value_name = "FILE")]
    pub genesis: Option<PathBuf>,

    #[command(flatten)]
    pub folder: DataArg,
}

#[derive(Args)]
pub(crate) struct BlocktestArgs {
    /// Files, and folders to search for .json files
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Run only the cases that end on this fork, and count the others as skipped
    #[arg(long)]
    pub fork: Option<Upgrade>,

    /// Print geth's list of results, and the summary on standard error
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct TransitionArgs {
    /// The accounts before, or `stdin`
    #[arg(long = "input.alloc", value_name = "FILE", default_value = "alloc.json")]
    pub alloc: String,

    /// The block, or `stdin`
    #[arg(long = "input.env", value_name = "FILE", default_value = "env.json")]
    pub env: String,

    /// The transactions, as JSON or in an .rlp file, or `stdin`
    #[arg(long = "input.txs", value_name = "FILE", default_value = "txs.json")]
    pub txs: String,

    /// The folder for output files
    #[arg(long = "output.basedir", value_name = "DIR")]
    pub folder: Option<PathBuf>,

    /// Where the accounts afterwards go: a file, `stdout`, `stderr`, or nowhere if empty
    #[arg(long = "output.alloc", value_name = "FILE", default_value = "alloc.json")]
    pub alloc_output: String,

    /// Where the roots and receipts go
    #[arg(long = "output.result", value_name = "FILE", default_value = "result.json")]
    pub result_output: String,

    /// Where the included transactions go, in RLP
    #[arg(long = "output.body", value_name = "FILE", default_value = "")]
    pub body_output: String,

    /// The rules, such as Osaka or ShanghaiToCancunAtTime15k
    #[arg(long = "state.fork", value_name = "FORK", default_value = "GrayGlacier")]
    pub fork: String,

    /// What transactions must name
    #[arg(long = "state.chainid", value_name = "N", default_value = "1", value_parser = values::number::<u64>)]
    pub chain_id: u64,

    /// The miner's reward; -1 for none, which leaves the miner untouched
    #[arg(long = "state.reward", value_name = "WEI", default_value = "0", value_parser = reward)]
    pub reward: i128,

    /// Write each transaction's steps to trace-INDEX-HASH.jsonl
    #[arg(long)]
    pub trace: bool,

    /// With the memory
    #[arg(long = "trace.memory")]
    pub traces_memory: bool,

    /// Without the stack
    #[arg(long = "trace.nostack")]
    pub hides_stack: bool,

    /// With the return data
    #[arg(long = "trace.returndata")]
    pub traces_return_data: bool,

    /// Write the result of callTracer or prestateTracer to trace-INDEX-HASH.json
    #[arg(long = "trace.tracer", value_name = "NAME")]
    pub tracer: Option<String>,

    /// That tracer's settings
    #[arg(long = "trace.jsonconfig", value_name = "JSON", default_value = "{}")]
    pub tracer_config: String,

    /// Taken for geth's sake; there is no log
    #[arg(long, hide = true)]
    pub verbosity: Option<u8>,
}
