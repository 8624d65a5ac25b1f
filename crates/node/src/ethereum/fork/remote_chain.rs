//! Another chain's state at one block, for a program that keeps no chain of its own.

use std::sync::Arc;

use alloy_eips::BlockId;
use pila_ethereum::{Remote, SealedHeader, Spec, evm_block};
use pila_store::Store;

use super::{ForkOptions, Upstream, reorgs::ForkPoint};
use crate::{Error, ethereum::genesis::DEFAULT_HARDFORK, jsonrpc::RpcAccess, shared::Shared};

/// A block of another chain, and the state after it. It is read as a fork reads it: on demand, with retries, and
/// through a cache.
pub struct RemoteChain {
    /// The chain's id.
    pub chain_id: u64,
    /// The number to pass to `state`.
    pub height: u64,
    /// The block as contracts see it. On Arbitrum its number is that of a block of the L1.
    pub block: pila_evm::Block,
    /// The accounts, their storage, and the hashes of earlier blocks.
    pub state: Arc<dyn Remote>,
}

impl RemoteChain {
    /// Fetches the block that `options` name by its number, or else the latest. Any number of chains and blocks
    /// may share one `cache`.
    pub fn open(mut options: ForkOptions, cache: Arc<Store>) -> Result<Self, Error> {
        let shared = Shared::new(cache, RpcAccess::Developer, None, None, false);
        let upstream = Upstream::new(options.upstream.take(), &options, Arc::new(shared));
        let id = options.block_number.map_or_else(BlockId::latest, BlockId::from);
        let (_, remote) = upstream.block_to_fork(id)?;
        let spec = Spec { number_offset: remote.number_offset(), ..Spec::at(DEFAULT_HARDFORK) };
        let header = SealedHeader::from(remote);
        upstream.set_point(ForkPoint::new(&header, spec.number_offset != 0));
        Ok(Self {
            chain_id: upstream.chain_id()?,
            height: header.number,
            block: evm_block(&header, &spec.rules_of(&header)),
            state: Arc::new(upstream),
        })
    }
}
