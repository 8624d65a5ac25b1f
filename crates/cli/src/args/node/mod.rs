//! The arguments of `pila node` and `pila anvil`.

mod anvil;
mod errors;
pub(super) mod genesis;
mod mining;
mod server;
mod state;

use std::{env, time::Duration};

use alloy_primitives::Address;
use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
pub(super) use errors::without_secrets;
pub(crate) use mining::Order;
use pila_ethereum::parse;
use pila_neo::wallet::Account;
use pila_neo_format::{Dialect, Hash160};
use pila_node::AllowedUrl;
use pila_sdk::neo;
use std::path::PathBuf;

use super::{chain::DataArg, fork::ForkArgs};

/// anvil takes the default of `--host` from this variable.
const HOST_VARIABLE: &str = "ANVIL_IP_ADDR";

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

    /// The node runs within another program, and so neither listens nor reports its blocks unless it is asked to.
    #[arg(skip)]
    pub is_embedded: bool,

    /// The long names of the flags on the command line. Those set by variables are not among them.
    #[arg(skip)]
    pub typed_flags: Vec<String>,

    #[command(flatten)]
    pub folder: DataArg,

    /// A throwaway chain: nothing is synced, and nothing is left behind
    #[arg(long, conflicts_with = "data")]
    pub temp: bool,

    /// Print only warnings and errors, and for `pila node` the addresses listened on
    #[arg(long, short, visible_alias = "silent")]
    pub quiet: bool,

    /// Stop when standard input ends, as it does when the process that holds it is gone
    #[cfg(feature = "cluster")]
    #[arg(long, hide = true)]
    pub until_input_ends: bool,

    /// Do not print what contracts pass to `console.log`
    #[arg(long, alias = "no-console-log")]
    pub disable_console_log: bool,

    /// Print the calls of each mined transaction and each `eth_call`
    #[arg(long, alias = "enable-trace-printing")]
    pub print_traces: bool,

    /// Write LCOV for the contracts whose sources are known, from every call and transaction on both chains
    #[arg(long, value_name = "FILE")]
    pub coverage: Option<PathBuf>,

    /// A build, a source, or a folder to search for builds; repeatable. `pila deploy` tells the node of its own [default: the current folder]
    #[arg(long, value_name = "PATH", requires = "coverage")]
    pub coverage_sources: Vec<PathBuf>,

    #[command(flatten)]
    pub server: server::ServerArgs,

    #[command(flatten)]
    pub mining: mining::MiningArgs,

    #[command(flatten)]
    pub chain: genesis::GenesisArgs,

    #[command(flatten)]
    pub files: state::StateArgs,

    #[command(flatten)]
    pub fork: ForkArgs,

    #[command(flatten)]
    _internals: anvil::AnvilInternals,

    #[command(flatten)]
    pub other_networks: anvil::OtherNetworks,

    /// What a test invocation may use [default: 100]
    #[arg(long, value_name = "GAS", value_parser = neo::parse_gas, help_heading = "Neo")]
    pub neo_max_gas: Option<u64>,

    /// Let the oracle fetch under this URL; repeatable. Without it, contracts can make the node contact nobody
    #[arg(long, value_name = "URL", help_heading = "Neo")]
    pub oracle_allow: Vec<AllowedUrl>,
}

impl NodeArgs {
    /// The first of `flags` that is on the command line.
    pub(crate) fn first_typed<'a>(&self, flags: &[&'a str]) -> Option<&'a str> {
        flags.iter().copied().find(|flag| self.typed_flags.iter().any(|typed| typed == flag))
    }

    /// These arguments as `pila anvil` takes them.
    pub(crate) fn for_anvil(mut self) -> Result<Self> {
        ensure!(
            self.first_typed(&["data"]).is_none(),
            "--data is for `pila node`; anvil's chain is kept only by --state"
        );
        let hosts = env::var(HOST_VARIABLE).ok().filter(|hosts| !hosts.is_empty());
        if let Some(hosts) = hosts.filter(|_| self.first_typed(&["host"]).is_none()) {
            let hosts = hosts.split(',').map(server::host).collect::<Result<_>>();
            self.server.host = hosts.context(HOST_VARIABLE)?;
        }
        Ok(Self { is_anvil: true, temp: true, ..self })
    }
}

#[derive(Args)]
#[command(
    version,
    mut_arg("data", |arg| arg.hide(true)),
    mut_arg("temp", |arg| arg.hide(true)),
    mut_arg("host", |arg| arg.help(
        "The addresses to listen on, also from ANVIL_IP_ADDR. With the test mnemonic, anyone who can connect \
         may sign and edit the chain; with another, that needs --allow-dev-methods"
    ))
)]
pub(crate) struct AnvilArgs {
    #[command(subcommand)]
    pub command: Option<AnvilCommand>,

    #[command(flatten)]
    pub node: NodeArgs,
}

#[derive(Subcommand)]
pub(crate) enum AnvilCommand {
    /// Print a script that completes the flags of `anvil` in a shell
    #[command(alias = "com")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}
