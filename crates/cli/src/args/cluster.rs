//! The arguments of `pila cluster`.

use std::path::PathBuf;

use alloy_primitives::U256;
use clap::{Args, Subcommand};
use pila_cluster::{Endpoint, MAX_VALIDATORS};
use pila_ethereum::{Upgrade, parse};

#[derive(Subcommand)]
pub(crate) enum ClusterCommand {
    /// Write a new cluster: a folder for each validator, with one genesis and fresh keys
    #[command(after_help = "\
Examples:
  pila cluster init --validators 4 net
  pila cluster init --validators 4 --fund $ADDRESS --hosts 10.0.0.1,10.0.0.2,10.0.0.3,10.0.0.4 net")]
    Init(InitArgs),

    /// Write the folder of a node that follows a cluster and serves RPC, but does not vote
    #[command(after_help = "\
Examples:
  pila cluster follow net/node0 net/reader")]
    Follow(FollowArgs),

    /// Run every node of a folder on this machine, each as a process, until this one is stopped
    #[command(after_help = "\
Examples:
  pila cluster up net")]
    Up(UpArgs),

    /// Show each node's height and peers, and who is behind. Exits with 1 if there is no quorum
    #[command(after_help = "\
Examples:
  pila cluster status net
  pila cluster status --rpc 10.0.0.1:8545 --json")]
    Status(StatusArgs),
}

#[derive(Args)]
pub(crate) struct InitArgs {
    /// A new or empty folder
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub folder: PathBuf,

    /// How many vote. Four go on with one of them faulty, and seven with two [default: one for each host, or 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=MAX_VALIDATORS as i64))]
    pub validators: Option<u8>,

    /// An Ethereum account to start with --balance; or one of N3's, with 10,000 NEO and 1,000,000 GAS; repeatable
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    // Parsed later, as clap would repeat a key that is given here by mistake.
    pub fund: Vec<String>,

    /// What each funded Ethereum account starts with. No ether is made later
    #[arg(long, value_name = "ETHER", default_value = "1000000", value_parser = parse::ether)]
    pub balance: U256,

    /// Where each validator is reached, with commas between [default: free ports on loopback]
    #[arg(long, value_name = "HOST[:PORT]", value_delimiter = ',')]
    pub hosts: Vec<Endpoint>,

    /// Ethereum's chain id [default: a random one]
    #[arg(long, value_name = "N", value_parser = parse::number::<u64>)]
    pub chain_id: Option<u64>,

    /// Ethereum's rules: osaka or amsterdam
    #[arg(long, value_name = "FORK", default_value = "osaka")]
    pub hardfork: Upgrade,

    /// The number that N3's signatures cover [default: a random one]
    #[arg(long, value_name = "N", value_parser = parse::number::<u32>)]
    pub neo_network: Option<u32>,
}

#[derive(Args)]
pub(crate) struct FollowArgs {
    /// The folder of any node of the cluster. Only its genesis.json and cluster.json are read
    #[arg(value_name = "NODE", value_hint = clap::ValueHint::DirPath)]
    pub model: PathBuf,

    /// A new or empty folder, whose name the follower takes
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub folder: PathBuf,
}

#[derive(Args)]
pub(crate) struct UpArgs {
    /// The cluster's folder
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub folder: PathBuf,

    /// The first node's port for Ethereum's RPC, and so on upwards; 0 takes free ones [default: each folder's]
    #[arg(long, short)]
    pub port: Option<u16>,

    /// The same for Neo's
    #[arg(long, value_name = "PORT")]
    pub neo_port: Option<u16>,

    /// Print only the addresses listened on, warnings and errors
    #[arg(long, short)]
    pub quiet: bool,
}

#[derive(Args)]
pub(crate) struct StatusArgs {
    /// The folder of the cluster or of one node; those that run on this machine are asked
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub folder: Option<PathBuf>,

    /// A node to ask, on either of its ports [default: 127.0.0.1:8545]
    #[arg(long, visible_alias = "rpc-url", value_name = "URL", conflicts_with = "folder")]
    pub rpc: Option<String>,

    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}
