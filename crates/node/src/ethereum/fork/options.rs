//! How a fork is to be set up.

use std::time::Duration;

use alloy_eips::BlockNumHash;
use alloy_primitives::B256;

use crate::{Client, ClientError, ClientSettings};

/// The chain to fork.
#[derive(Default)]
pub struct ForkOptions {
    /// A node of that chain. A stored fork runs from its cache without one.
    pub upstream: Option<Client>,
    /// The block to start from; by default the latest.
    pub block_number: Option<u64>,
    /// Without a [`Self::block_number`], a new fork starts this many blocks before the latest.
    pub blocks_back: u64,
    /// In place of a block, the transaction after which to start.
    pub transaction: Option<B256>,
    /// A new fork starts from this block if the upstream node has it and its state, and otherwise as above.
    pub preferred_block: Option<BlockNumHash>,
    /// The id of that chain, if its node is not to be asked for it.
    pub chain_id: Option<u64>,
    /// What is fetched is cached only while the node runs, and not in its store.
    pub no_storage_caching: bool,
}

/// Where on the forked chain a fork starts.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    Block(u64),
    /// This many blocks before the latest.
    Back(u64),
    After(B256),
}

impl ForkOptions {
    /// How long a request to the forked chain's node may take, by default.
    pub const TIMEOUT: Duration = ClientSettings::TIMEOUT;
    /// How often a request that fails is tried again, by default.
    pub const RETRIES: u32 = ClientSettings::RETRIES;

    /// Options for the node at a URL, which may end in `@` and the number of the block to fork.
    pub fn from_url(url: &str, timeout: Duration, retries: u32) -> Result<Self, ClientError> {
        let settings = ClientSettings { timeout, retries: Some(retries), ..Default::default() };
        Self::from_urls(&[url], settings)
    }

    /// [`Self::from_url`], for several nodes of one chain. The first URL that names a block decides it.
    pub fn from_urls(urls: &[&str], settings: ClientSettings) -> Result<Self, ClientError> {
        let (urls, numbers): (Vec<_>, Vec<_>) = urls.iter().copied().map(split_block).unzip();
        Ok(Self {
            upstream: Some(Client::with_settings(&urls, settings)?),
            block_number: numbers.into_iter().flatten().next(),
            ..Self::default()
        })
    }

    pub(crate) fn start(&self) -> Start {
        match (self.transaction, self.block_number) {
            (Some(hash), _) => Start::After(hash),
            (None, Some(number)) => Start::Block(number),
            (None, None) => Start::Back(self.blocks_back),
        }
    }
}

fn split_block(url: &str) -> (&str, Option<u64>) {
    let numbered = url.rsplit_once('@').and_then(|(url, number)| Some((url, number.parse().ok()?)));
    numbered.map_or((url, None), |(url, number)| (url, Some(number)))
}
