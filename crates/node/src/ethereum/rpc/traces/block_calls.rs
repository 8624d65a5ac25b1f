//! The calls of each transaction in a block. They are not stored, but found by running the block again.
//!
//! An explorer asks for the same blocks over and over, and a search reads all of them, so the results are
//! kept in memory.

use std::sync::Arc;

use alloy_consensus::EMPTY_ROOT_HASH;
use alloy_primitives::{B256, map::B256Map};
use parking_lot::Mutex;
use pila_ethereum::{
    Ledger, SealedHeader, evm_transaction,
    tracers::{FlatCall, MAX_CALL_TREE_SIZE, TraceError, TransactionPlace, flat_calls},
};

use crate::{ethereum::EthereumNode, interrupt, jsonrpc::Result};

/// The cache starts again empty once it has this many bytes.
const CAPACITY: usize = 64 << 20;

/// For each transaction of a block, its calls in the order in which they started.
pub(crate) type BlockCalls = Arc<[Vec<FlatCall>]>;

/// The calls by their block's hash, and the bytes that they take.
#[derive(Default)]
pub(crate) struct CallCache(Mutex<(B256Map<BlockCalls>, usize)>);

/// The calls of a block that `ledger` has.
pub(crate) fn of_block(
    node: &EthereumNode,
    ledger: &Ledger,
    header: &SealedHeader,
) -> Result<BlockCalls> {
    interrupt::check()?;
    if header.transactions_root == EMPTY_ROOT_HASH {
        return Ok(BlockCalls::default());
    }
    let cache = &node.traced_calls.0;
    if let Some(calls) = cache.lock().0.get(&header.hash()) {
        return Ok(calls.clone());
    }
    let (calls, size) = run_again(ledger, header)?;
    let (kept, kept_size) = &mut *cache.lock();
    if *kept_size + size > CAPACITY {
        (*kept, *kept_size) = Default::default();
    }
    if size <= CAPACITY {
        kept.insert(header.hash(), calls.clone());
        *kept_size += size;
    }
    Ok(calls)
}

/// Returns the bytes that the calls take, too.
fn run_again(ledger: &Ledger, header: &SealedHeader) -> Result<(BlockCalls, usize)> {
    let mut evm = ledger.replay(header)?;
    let mut all = Vec::new();
    let mut size = 0;
    for (index, (tx, sender)) in ledger.block_of(header.clone())?.transactions().enumerate() {
        interrupt::check()?;
        let place = TransactionPlace::new(header, *tx.hash(), index);
        let (calls, execution) = flat_calls(&mut evm, &evm_transaction(tx, sender), Some(place))?;
        evm.database.apply(&execution.changes)?;
        size += calls.iter().map(FlatCall::size).sum::<usize>();
        if size > MAX_CALL_TREE_SIZE {
            return Err(TraceError::TooLarge.into());
        }
        all.push(calls);
    }
    Ok((all.into(), size))
}

/// Passes the calls of a mined transaction to `answer`; none if there is no such transaction.
pub(crate) fn of_transaction<T>(
    node: &EthereumNode,
    hash: B256,
    answer: impl FnOnce(&[FlatCall]) -> Result<T>,
) -> Result<T> {
    let ledger = node.ledger()?;
    let Some((number, index)) = ledger.place_of(hash)? else { return answer(&[]) };
    let Some(header) = ledger.header(number)? else { return answer(&[]) };
    answer(of_block(node, &ledger, &header)?.get(index).map_or(&[], Vec::as_slice))
}
