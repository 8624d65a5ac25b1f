//! The arguments that make a node a fork of another chain.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use pila_ethereum::parse;
use pila_node::ForkOptions;

#[derive(Args)]
pub(crate) struct ForkArgs {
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
    #[arg(long, value_name = "N", value_parser = parse::number::<u64>, help_heading = "Fork")]
    pub fork_block_number: Option<u64>,

    /// How long a request to that URL may take
    #[arg(long, value_name = "MS", default_value_t = ForkOptions::TIMEOUT.as_millis() as u32, value_parser = clap::value_parser!(u32).range(1..), help_heading = "Fork")]
    pub timeout: u32,

    /// How often one that fails is tried again, within twice the time-out
    #[arg(long, value_name = "N", default_value_t = ForkOptions::RETRIES, help_heading = "Fork")]
    pub retries: u32,
}

impl ForkArgs {
    pub(crate) fn options(&self) -> Result<ForkOptions> {
        let timeout = Duration::from_millis(self.timeout.into());
        let fork =
            self.fork_url.as_deref().map(|url| ForkOptions::from_url(url, timeout, self.retries));
        let mut fork = fork.transpose().context("--fork-url")?.unwrap_or_default();
        ensure!(
            self.fork_block_number.zip(fork.block_number).is_none_or(|(a, b)| a == b),
            "--fork-block-number is not the block that --fork-url names after its @"
        );
        fork.block_number = self.fork_block_number.or(fork.block_number);
        Ok(fork)
    }
}
