//! How a fork is to be set up.

use alloy_eips::BlockNumHash;
use alloy_primitives::B256;

use crate::{Client, ClientError, ClientSettings};

/// The chain to fork.
#[derive(Default)]
pub struct ForkOptions {
    /// A node of the forked chain. A stored fork runs from its cache without one.
    pub upstream: Option<Client>,
    /// The block to start from; by default the latest.
    pub block_number: Option<u64>,
    /// Without a [`Self::block_number`], a new fork starts this many blocks before the latest.
    pub blocks_back: u64,
    /// In place of a block, the transaction after which to start.
    pub transaction: Option<B256>,
    /// A new fork starts from this block if the upstream node has it and its state. Otherwise
    /// [`Self::transaction`], [`Self::block_number`] or [`Self::blocks_back`] decides.
    pub preferred_block: Option<BlockNumHash>,
    /// The id of the forked chain, if its node is not to be asked for it.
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
    /// Options for the nodes of one chain at these URLs. A URL may end in `@` and the number of the block to fork;
    /// the first that does decides it.
    pub fn from_urls(urls: &[&str], settings: ClientSettings) -> Result<Self, ClientError> {
        let (upstream, block_number) = Client::with_block(urls, settings)?;
        Ok(Self { upstream: Some(upstream), block_number, ..Self::default() })
    }

    pub(crate) fn start(&self) -> Start {
        match (self.transaction, self.block_number) {
            (Some(hash), _) => Start::After(hash),
            (None, Some(number)) => Start::Block(number),
            (None, None) => Start::Back(self.blocks_back),
        }
    }
}
