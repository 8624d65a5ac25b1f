//! Where a node listens, and whom it answers.

use std::{net::IpAddr, path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use clap::Args;

use super::seconds;

pub(super) fn host(text: &str) -> Result<IpAddr> {
    let text = if text.eq_ignore_ascii_case("localhost") { "127.0.0.1" } else { text };
    text.trim()
        .trim_matches(['[', ']'])
        .parse()
        .ok()
        .context("expected an IP address, such as 127.0.0.1 or 0.0.0.0")
}

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub(crate) struct ServerArgs {
    /// The port for Ethereum's HTTP and WebSocket; 0 takes a free one [default: 8545; in a cluster, the folder's]
    #[arg(long, short)]
    pub port: Option<u16>,

    /// The port for Neo's [default: 50012, or a free one if that is taken or --port is 0; for anvil, none]
    #[arg(long, value_name = "PORT")]
    pub neo_port: Option<u16>,

    /// The addresses to listen on. Beyond loopback, the node signs nothing and has no development methods
    #[arg(long, value_name = "IP", default_value = "127.0.0.1", value_delimiter = ',', value_parser = host)]
    pub host: Vec<IpAddr>,

    /// Beyond loopback too, let anyone who can connect sign with the node's keys and edit the chain
    #[arg(long)]
    pub allow_dev_methods: bool,

    /// Let pages of this origin use the node, beyond local ones; repeatable, `*` for all
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    pub allow_origin: Vec<String>,

    /// A name by which clients may reach the node, beyond local ones; repeatable, `*` for all
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub allow_host: Vec<String>,

    /// How long one call, estimate, trace, search of logs or sent transaction may run [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time_limit: Option<Duration>,

    /// Serve Ethereum's methods on a Unix socket too
    #[arg(long, alias = "ipcpath", value_name = "PATH", num_args = 0..=1, default_missing_value = "/tmp/anvil.ipc")]
    pub ipc: Option<PathBuf>,

    /// Send no CORS headers, so that no page can read a reply
    #[arg(long, conflicts_with = "allow_origin")]
    pub no_cors: bool,

    /// Take requests of over 64 MiB
    #[arg(long)]
    pub no_request_size_limit: bool,
}

impl ServerArgs {
    /// Whether other machines may be able to connect.
    pub(crate) fn is_exposed(&self) -> bool {
        self.host.iter().any(|host| !host.is_loopback())
    }
}
