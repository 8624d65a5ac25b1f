//! anvil's flags that have nothing to change in pila, and those that pila refuses.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{ArgAction, Args, ColorChoice};

/// pila keeps every state, can always trace steps, sizes its own thread pools, and prints plain text.
#[derive(Args)]
#[allow(dead_code)] // Parsing them is all that there is to do.
pub(crate) struct AnvilInternals {
    #[arg(long, alias = "tracing", hide = true)]
    steps_tracing: bool,
    #[arg(long, short = 'j', alias = "jobs", hide = true)]
    threads: Option<usize>,
    #[arg(long, hide = true)]
    max_persisted_states: Option<usize>,
    #[arg(long, hide = true)]
    prune_history: Option<Option<usize>>,
    #[arg(long, hide = true)]
    transaction_block_keeper: Option<usize>,
    #[arg(long, hide = true)]
    cache_path: Option<PathBuf>,
    #[arg(long, hide = true)]
    color: Option<ColorChoice>,
    #[arg(long, alias = "format-json", hide = true)]
    json: bool,
    #[arg(long, alias = "markdown", hide = true)]
    md: bool,
    #[arg(long, short, action = ArgAction::Count, hide = true)]
    verbosity: u8,
}

/// The flags for other chains' rules.
#[derive(Args)]
pub(crate) struct OtherNetworks {
    #[arg(long, short, hide = true)]
    network: Option<String>,
    #[arg(long, hide = true)]
    celo: bool,
    #[arg(long, hide = true)]
    optimism: bool,
    #[arg(long, hide = true)]
    tempo: bool,
}

impl OtherNetworks {
    pub(crate) fn refuse(&self) -> Result<()> {
        let flag = match &self.network {
            Some(name) if !name.eq_ignore_ascii_case("ethereum") => &format!("--network {name}"),
            _ if self.celo => "--celo",
            _ if self.optimism => "--optimism",
            _ if self.tempo => "--tempo",
            _ => return Ok(()),
        };
        bail!("{flag} asks for another chain's rules, and pila has only Ethereum's")
    }
}
