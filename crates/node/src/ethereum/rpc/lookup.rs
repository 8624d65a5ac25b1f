//! From a client's name for a block to the block, or to the state at it.

use alloy_eips::{BlockId, BlockNumberOrTag};
use parking_lot::MutexGuard;
use pila_ethereum::{Block, Header, Ledger, SealedHeader, State};

use crate::{
    RpcError,
    ethereum::{EthereumNode, genesis::GenesisConfig, mining, settings::Settings},
    interrupt,
    jsonrpc::Result,
};

pub(super) fn header_not_found() -> RpcError {
    RpcError::failed("header not found")
}

/// Unless the chain has epochs, a block is final as soon as it is made. `pending` counts as the latest here.
pub(super) fn number_of_tag(ledger: &Ledger, tag: BlockNumberOrTag) -> Result<u64> {
    Ok(match tag {
        BlockNumberOrTag::Number(number) => number,
        BlockNumberOrTag::Earliest if ledger.spec().forked_at.is_some() => 0,
        BlockNumberOrTag::Earliest => ledger.first_header()?.number,
        BlockNumberOrTag::Safe | BlockNumberOrTag::Finalized => {
            let epochs = if tag.is_safe() { 1 } else { 2 };
            let slots = Settings::read(&ledger.state())?.slots_in_an_epoch.unwrap_or(0);
            let number = ledger.head().number.saturating_sub(slots.saturating_mul(epochs));
            number.max(number_of_tag(ledger, BlockNumberOrTag::Earliest)?)
        }
        BlockNumberOrTag::Latest | BlockNumberOrTag::Pending => ledger.head().number,
    })
}

/// In a fork, that of a remote block too.
pub(crate) fn find_header(
    node: &EthereumNode,
    ledger: &Ledger,
    block: BlockId,
) -> Result<Option<SealedHeader>> {
    let number = match block {
        BlockId::Hash(hash) => ledger.number_of(hash.block_hash)?,
        BlockId::Number(tag) => Some(number_of_tag(ledger, tag)?),
    };
    Ok(match (number, &node.upstream) {
        (Some(number), _) if number == ledger.head().number => Some(ledger.head().clone()),
        (Some(number), Some(upstream)) if Some(number) < ledger.spec().forked_at => {
            upstream.header(number.into())?
        }
        (Some(number), _) => ledger.header(number)?,
        (None, Some(upstream)) => upstream.header(block)?,
        (None, None) => None,
    })
}

/// A block, and a ledger that has it: for the pending block, one that is never committed.
pub(super) fn find_block(node: &EthereumNode, block: BlockId) -> Result<Option<(Ledger, Block)>> {
    let ledger = if block.is_pending() {
        mining::pending(node)?.finish(&mut Vec::new())?
    } else {
        node.ledger()?
    };
    let Some(header) = find_header(node, &ledger, block)? else { return Ok(None) };
    let block = ledger.block_of(header)?;
    Ok(Some((ledger, block)))
}

/// The state after a block, and the header that calls on it see.
pub(super) fn find_state(node: &EthereumNode, block: BlockId) -> Result<(State, Header)> {
    if block.is_pending() {
        let builder = mining::pending(node)?.builder;
        let header = builder.header().clone();
        return Ok((builder.evm.database, header));
    }
    let ledger = node.ledger()?;
    let header = find_header(node, &ledger, block)?.ok_or_else(header_not_found)?;
    let mut state = ledger.state_at(header.number)?;
    if let Some(upstream) = &node.upstream
        && Some(header.number) < ledger.spec().forked_at
        && let Some(remote) = upstream.remote_header(header.number.into())?
    {
        state.set_spec(GenesisConfig::spec_before_fork(&ledger, &remote)?);
    }
    Ok((state, Header::clone(&header)))
}

/// The ledger as it was at a block, trie and all. Hold the lock for as long as the ledger: requests
/// for old blocks go one at a time, to bound their memory.
pub(super) fn find_ledger(
    node: &EthereumNode,
    block: BlockId,
) -> Result<(Ledger, Option<MutexGuard<'_, ()>>)> {
    let ledger = node.ledger()?;
    let header = find_header(node, &ledger, block)?.ok_or_else(header_not_found)?;
    if header.number == ledger.head().number {
        return Ok((ledger, None));
    }
    let version = ledger.version_at(header.number)?;
    let guard = interrupt::lock(&node.rewind_lock)?;
    Ok((node.rewound.at(ledger, version)?, Some(guard)))
}
