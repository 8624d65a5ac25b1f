//! The arguments that make a node a fork of another chain.

use std::time::Duration;

use alloy_primitives::B256;
use anyhow::{Context, Result, ensure};
use clap::Args;
use pila_ethereum::parse;
use pila_node::{ClientError, ClientSettings, ForkOptions, NeoForkOptions, Pacing};

use super::node::genesis::chain_id;

/// About what providers charge for reading an account's field or a slot.
const COMPUTE_UNITS_PER_CALL: f64 = 20.0;

/// anvil's default of `--timeout`.
const ANVIL_TIMEOUT: Duration = Duration::from_secs(45);

#[derive(Args)]
pub(crate) struct ForkArgs {
    /// Start from the state of the chain at this URL (HTTP or WebSocket), whose key is never stored or shown;
    /// URL@N names the block. Several URLs take turns
    #[arg(
        long,
        short,
        alias = "rpc-url",
        value_name = "URL",
        env = "PILA_FORK_URL",
        hide_env_values = true,
        help_heading = "Fork"
    )]
    fork_url: Vec<String>,

    /// The block to start from; -N is N blocks before the latest [default: the latest]
    #[arg(long, value_name = "N", value_parser = ForkBlock::parse, allow_negative_numbers = true, help_heading = "Fork")]
    fork_block_number: Option<ForkBlock>,

    /// Start from the state right after this transaction
    #[arg(
        long,
        value_name = "HASH",
        requires = "fork_url",
        conflicts_with = "fork_block_number",
        help_heading = "Fork"
    )]
    fork_transaction_hash: Option<B256>,

    /// The forked chain's id or name, so that its node is not asked for it
    #[arg(long, value_name = "CHAIN", value_parser = chain_id, requires = "fork_url", help_heading = "Fork")]
    fork_chain_id: Option<u64>,

    /// A header for every request to that URL, as "Name: value"; may be repeated
    #[arg(long, value_name = "HEADER", requires = "fork_url", help_heading = "Fork")]
    fork_header: Vec<String>,

    /// Start the N3 chain from the state of the one at this URL; URL@N names the block. Several URLs take turns
    #[arg(
        long,
        value_name = "URL",
        env = "PILA_NEO_FORK_URL",
        hide_env_values = true,
        help_heading = "Fork"
    )]
    neo_fork_url: Vec<String>,

    /// The N3 block to start from [default: the latest]
    #[arg(long, alias = "neo-fork-block-number", value_name = "N", value_parser = parse::number::<u32>, help_heading = "Fork")]
    neo_fork_height: Option<u32>,

    /// A header for every request to the N3 chain's URL; may be repeated
    #[arg(long, value_name = "HEADER", requires = "neo_fork_url", help_heading = "Fork")]
    neo_fork_header: Vec<String>,

    /// How long a request to a forked chain may take [default: 15000, or 45000 as anvil]
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Fork")]
    timeout: Option<u32>,

    /// How often a request is tried again, within twice the time-out [default: 4, and more if it is throttled]
    #[arg(long, value_name = "N", help_heading = "Fork")]
    retries: Option<u32>,

    /// The pause before the first retry, which doubles with each further one [default: 100]
    #[arg(long, value_name = "MS", help_heading = "Fork")]
    fork_retry_backoff: Option<u64>,

    /// The provider's rate limit, at 20 units a call. Once it throttles, requests go no faster [default: measured]
    #[arg(long, alias = "cups", value_name = "UNITS", help_heading = "Fork")]
    compute_units_per_second: Option<u64>,

    /// Do not slow down after the provider has throttled, beyond the pause that it asks for
    #[arg(long, alias = "no-rpc-rate-limit", help_heading = "Fork")]
    no_rate_limit: bool,

    /// Cache what is fetched only while the node runs, and not in its folder
    #[arg(long, help_heading = "Fork")]
    no_storage_caching: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum ForkBlock {
    Number(u64),
    Back(u64),
}

impl ForkBlock {
    fn parse(text: &str) -> Result<Self, parse::ParseError> {
        match text.strip_prefix('-') {
            Some(count) => parse::number(count).map(Self::Back),
            None => parse::number(text).map(Self::Number),
        }
    }
}

impl ForkArgs {
    fn client_settings(&self, headers: &[String], is_anvil: bool) -> ClientSettings {
        let usual_timeout = if is_anvil { ANVIL_TIMEOUT } else { ClientSettings::TIMEOUT };
        let pacing = match self.compute_units_per_second {
            _ if self.no_rate_limit => Pacing::Off,
            None | Some(0) => Pacing::Measured,
            Some(units) => Pacing::AtMost(units as f64 / COMPUTE_UNITS_PER_CALL),
        };
        ClientSettings {
            timeout: self.timeout.map_or(usual_timeout, |ms| Duration::from_millis(ms.into())),
            retries: self.retries,
            backoff: self.fork_retry_backoff.map_or(ClientSettings::BACKOFF, Duration::from_millis),
            headers: headers.to_vec(),
            pacing,
        }
    }

    pub(crate) fn neo_options(&self) -> Result<NeoForkOptions> {
        let urls: Vec<_> = self.neo_fork_url.iter().map(String::as_str).collect();
        let settings = self.client_settings(&self.neo_fork_header, false);
        let fork = match (!urls.is_empty()).then(|| NeoForkOptions::from_urls(&urls, settings)) {
            Some(Err(error @ ClientError::BadHeader)) => Err(error).context("--neo-fork-header")?,
            fork => fork.transpose().context("--neo-fork-url")?.unwrap_or_default(),
        };
        ensure!(
            fork.height.zip(self.neo_fork_height).is_none_or(|(in_url, given)| in_url == given),
            "--neo-fork-height is not the block that --neo-fork-url names after its @"
        );
        Ok(NeoForkOptions {
            height: self.neo_fork_height.or(fork.height),
            no_storage_caching: self.no_storage_caching,
            ..fork
        })
    }

    pub(crate) fn options(&self, is_anvil: bool) -> Result<ForkOptions> {
        let urls: Vec<_> = self.fork_url.iter().map(String::as_str).collect();
        let fork = (!urls.is_empty()).then(|| {
            ForkOptions::from_urls(&urls, self.client_settings(&self.fork_header, is_anvil))
        });
        let flag = if matches!(fork, Some(Err(ClientError::BadHeader))) {
            "--fork-header"
        } else {
            "--fork-url"
        };
        let mut fork = fork.transpose().context(flag)?.unwrap_or_default();
        if let Some(in_url) = fork.block_number {
            ensure!(
                self.fork_block_number.is_none_or(|block| block == ForkBlock::Number(in_url)),
                "--fork-block-number is not the block that --fork-url names after its @"
            );
            ensure!(
                self.fork_transaction_hash.is_none(),
                "--fork-transaction-hash decides the block, so --fork-url cannot name one after an @"
            );
        }
        match self.fork_block_number {
            Some(ForkBlock::Number(number)) => fork.block_number = Some(number),
            Some(ForkBlock::Back(count)) => {
                ensure!(!urls.is_empty(), "a negative --fork-block-number needs --fork-url");
                fork.blocks_back = count;
            }
            None => {}
        }
        Ok(ForkOptions {
            transaction: self.fork_transaction_hash,
            chain_id: self.fork_chain_id,
            no_storage_caching: self.no_storage_caching,
            ..fork
        })
    }
}
