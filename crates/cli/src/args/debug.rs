//! The arguments of `pila debug` and `pila profile`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::{Arg, Args};
use pila_sdk::{ClientOptions, DebugRequest};

use super::run::RunArgs;

/// The flags that shape the chain which is made for one run.
const OF_A_NEW_CHAIN: [&str; 11] = [
    "message",
    "create",
    "constructor_args",
    "constructor_value",
    "fork",
    "prestate",
    "block_number",
    "timestamp",
    "coinbase",
    "base_fee",
    "chain_id",
];

/// Makes CODE optional, and hides `--trace`. clap's `mut_arg` would move CODE behind ARGS.
fn adapt(arg: Arg) -> Arg {
    match arg.get_id().as_str() {
        "code" => arg.required(false).default_value("").hide_default_value(true),
        "trace" => arg.hide(true),
        _ => arg,
    }
}

/// A run to look into: one that `pila run` would make, a call on a chain's state, or a mined transaction.
#[derive(Args)]
#[command(mut_args = adapt)]
pub(crate) struct SubjectArgs {
    #[command(flatten)]
    pub run: RunArgs,

    /// Look at the deployment and its constructor, not at a call
    #[arg(long, conflicts_with_all = ["call", "input", "value", "tx", "data", "rpc"], help_heading = "The contract")]
    pub deployment: bool,

    #[command(flatten)]
    pub kept: KeptChainArgs,
}

/// `pila run`'s arguments. Only a mined transaction needs no CODE.
#[derive(Args)]
#[command(mut_args = |arg| match arg.get_id().as_str() {
    "code" => arg.required(false).required_unless_present("tx").default_value("").hide_default_value(true),
    _ => arg,
})]
pub(crate) struct RunCommandArgs {
    #[command(flatten)]
    pub run: RunArgs,

    #[command(flatten)]
    pub kept: KeptChainArgs,
}

/// A chain that is kept, in place of one that is made for the run.
#[derive(Args)]
pub(crate) struct KeptChainArgs {
    /// A mined transaction: on any Ethereum node, or on pila's Neo chains. CODE then only gives sources and names
    #[arg(
        long,
        value_name = "HASH",
        help_heading = "A kept chain",
        conflicts_with_all = OF_A_NEW_CHAIN,
        conflicts_with_all = [
            "args", "call", "input", "value", "gas", "signer", "scope", "gas_price", "sender", "address",
        ]
    )]
    pub tx: Option<String>,

    /// The folder that holds the chain [default with --tx: .pila]. Without --tx, the call is tried on its state, and CODE is the deployed contract
    #[arg(
        long,
        value_name = "DIR",
        value_hint = clap::ValueHint::DirPath,
        conflicts_with_all = OF_A_NEW_CHAIN,
        help_heading = "A kept chain"
    )]
    pub data: Option<PathBuf>,

    /// A running node, in place of the folder
    #[arg(
        long,
        visible_alias = "rpc-url",
        value_name = "URL",
        conflicts_with_all = OF_A_NEW_CHAIN,
        help_heading = "A kept chain"
    )]
    pub rpc: Option<String>,
}

impl KeptChainArgs {
    pub(crate) fn into_request(self, run: RunArgs) -> DebugRequest {
        let chain = ClientOptions::if_named(self.data, self.rpc);
        DebugRequest { run: run.into(), tx: self.tx, chain, ..DebugRequest::default() }
    }
}

impl SubjectArgs {
    pub(crate) fn into_request(self, optimize: bool) -> Result<DebugRequest> {
        ensure!(!self.run.trace, "--trace is for `pila run`");
        Ok(DebugRequest {
            deployment: self.deployment,
            optimize,
            ..self.kept.into_request(self.run)
        })
    }
}

#[derive(Args)]
#[command(allow_negative_numbers = true, mut_arg("json", |json| json.help("Print the machine at the step as one JSON object, and end")))]
pub(crate) struct DebugArgs {
    #[command(flatten)]
    pub subject: SubjectArgs,

    /// Run to a breakpoint first: a pc, an opcode, FILE:LINE, write, event, revert or fault; repeatable
    #[arg(long = "break", short, value_name = "WHERE", help_heading = "The debugger")]
    pub breakpoints: Vec<String>,

    /// Start at this step [default: the first line of a source, or else 0]
    #[arg(long, value_name = "N", help_heading = "The debugger")]
    pub step: Option<u64>,

    /// Serve a page on loopback, in place of the terminal's screen
    #[arg(long, conflicts_with = "json", help_heading = "The debugger")]
    pub web: bool,

    /// The page's port [default: any free one]
    #[arg(long, requires = "web", help_heading = "The debugger")]
    pub port: Option<u16>,

    /// Optimise C# and Java, as `pila run` does; most variables then have no names
    #[arg(long, help_heading = "The debugger")]
    pub optimize: bool,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct ProfileArgs {
    #[command(flatten)]
    pub subject: SubjectArgs,

    /// Run under two forks, and show their gas side by side
    #[arg(long, value_name = "FORK,FORK", value_parser = two_forks, conflicts_with_all = ["fork", "svg"], help_heading = "The chain")]
    pub compare: Option<[String; 2]>,

    /// Write a flame graph to this file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub svg: Option<PathBuf>,

    /// The rows of each table; the rest are summed in one more
    #[arg(long, value_name = "N", default_value_t = 15, help_heading = "Output")]
    pub top: usize,
}

fn two_forks(text: &str) -> Result<[String; 2]> {
    let names: Vec<_> = text.split(',').map(|name| name.trim().to_owned()).collect();
    names.try_into().map_err(|_| anyhow!("name two forks, such as osaka,amsterdam"))
}
