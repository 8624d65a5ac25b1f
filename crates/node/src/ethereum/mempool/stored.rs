//! A development node's mempool. It is kept in the store, so it outlasts a restart, and every view of the
//! chain has the mempool that goes with its blocks.

use std::ops::Range;

use alloy_consensus::Transaction;
use alloy_primitives::{Address, B256};
use alloy_rlp::{Decodable, Encodable, RlpDecodable, RlpEncodable};
use pila_ethereum::{Ledger, SignedTransaction};

use super::{Mempool, PooledTransaction, check_room};
use crate::{Error, Result, ethereum::EthereumNode};

/// The prefix of a transaction's key. It is followed by the sender and the nonce.
const ENTRIES: &[u8] = b"np";
/// The prefix of the index by hash. Its values are transactions' keys.
const BY_HASH: &[u8] = b"nh";
/// The prefix of the marks on transactions whose sender's next nonce is not in the mempool. It is followed
/// by the sender and the nonce.
const RUN_ENDS: &[u8] = b"ne";
/// The prefix of the index by [`PooledTransaction::version`] and arrival. Its values are transactions' keys.
const BY_VERSION: &[u8] = b"nv";
const TOTALS: &[u8] = b"nt";

#[derive(Default, RlpEncodable, RlpDecodable)]
struct Totals {
    length: u64,
    size: u64,
    arrivals: u64,
}

fn key(sender: Address, nonce: u64) -> Vec<u8> {
    [ENTRIES, sender.as_slice(), &nonce.to_be_bytes()].concat()
}

fn run_end_key(sender: Address, nonce: u64) -> Vec<u8> {
    [RUN_ENDS, sender.as_slice(), &nonce.to_be_bytes()].concat()
}

fn version_key(version: u64, arrival: u64) -> Vec<u8> {
    [BY_VERSION, &version.to_be_bytes(), &arrival.to_be_bytes()].concat()
}

fn hash_key(hash: &B256) -> Vec<u8> {
    [BY_HASH, hash.as_slice()].concat()
}

fn unreadable() -> Error {
    Error::internal("the stored pool is unreadable")
}

fn decode<T: Decodable>(bytes: &[u8]) -> Result<T> {
    alloy_rlp::decode_exact(bytes).map_err(|_| unreadable())
}

fn read<T: Decodable>(ledger: &Ledger, key: &[u8]) -> Result<Option<T>> {
    ledger.view().get(key)?.map(|bytes| decode(&bytes)).transpose()
}

fn totals(ledger: &Ledger) -> Result<Totals> {
    Ok(read(ledger, TOTALS)?.unwrap_or_default())
}

pub(crate) fn find(ledger: &Ledger, hash: B256) -> Result<Option<PooledTransaction>> {
    ledger.view().get(&hash_key(&hash))?.map_or(Ok(None), |key| read(ledger, &key))
}

/// The transactions of one sender or of all, by sender and then by nonce.
pub(crate) fn list(ledger: &Ledger, sender: Option<Address>) -> Result<Vec<PooledTransaction>> {
    if totals(ledger)?.length == 0 {
        return Ok(Vec::new());
    }
    let prefix = [ENTRIES, sender.as_ref().map_or(&[], |sender| sender.as_slice())].concat();
    ledger.view().scan(&prefix).map(|entry| decode(&entry?.1)).collect()
}

/// The mempool of a development node.
pub(crate) struct StoredMempool;

impl Mempool for StoredMempool {
    fn submit(&self, node: &EthereumNode, tx: SignedTransaction, sender: Address) -> Result<B256> {
        node.mine_or_pool(sender, |_| Ok(tx.clone()))
    }

    fn list(
        &self,
        node: &EthereumNode,
        sender: Option<Address>,
    ) -> Result<(Ledger, Vec<PooledTransaction>)> {
        let ledger = node.ledger()?;
        list(&ledger, sender).map(|pooled| (ledger, pooled))
    }

    fn find(&self, node: &EthereumNode, hash: B256) -> Result<(Ledger, Option<PooledTransaction>)> {
        let ledger = node.ledger()?;
        find(&ledger, hash).map(|pooled| (ledger, pooled))
    }

    fn next_nonce(&self, _: &EthereumNode, ledger: &Ledger, sender: Address) -> Result<u64> {
        Ok(pending_nonces(ledger, sender)?.end)
    }

    fn count(&self, node: &EthereumNode) -> Result<[u64; 2]> {
        let ledger = node.ledger()?;
        let mut pending = 0;
        let mut last_sender = None;
        for entry in ledger.view().scan(RUN_ENDS) {
            let (sender, _) = parse_run_end(&entry?.0)?;
            if last_sender.replace(sender) != Some(sender) {
                let nonces = pending_nonces(&ledger, sender)?;
                pending += nonces.end - nonces.start;
            }
        }
        Ok([pending, totals(&ledger)?.length.saturating_sub(pending)])
    }
}

fn has(ledger: &Ledger, sender: Address, nonce: Option<u64>) -> Result<bool> {
    let Some(nonce) = nonce else { return Ok(false) };
    Ok(ledger.view().get(&key(sender, nonce))?.is_some())
}

fn parse_run_end(key: &[u8]) -> Result<(Address, u64)> {
    let (sender, nonce) = key[RUN_ENDS.len()..].split_first_chunk().ok_or_else(unreadable)?;
    Ok((Address::new(*sender), u64::from_be_bytes(nonce.try_into().map_err(|_| unreadable())?)))
}

/// The nonces of the sender's pooled transactions that follow its mined ones with no gap.
fn pending_nonces(ledger: &Ledger, sender: Address) -> Result<Range<u64>> {
    let first = ledger.state().info(sender)?.unwrap_or_default().nonce;
    if !has(ledger, sender, Some(first))? {
        return Ok(first..first);
    }
    let run_end = ledger.view().scan_from(RUN_ENDS, &run_end_key(sender, first)).next();
    let (_, last) = parse_run_end(&run_end.ok_or_else(unreadable)??.0)?;
    Ok(first..last.saturating_add(1))
}

/// The transaction with this sender and nonce.
pub(crate) fn with_nonce(
    ledger: &Ledger,
    sender: Address,
    nonce: u64,
) -> Result<Option<PooledTransaction>> {
    read(ledger, &key(sender, nonce))
}

/// Adds a transaction. The caller has removed any that has the same sender and nonce.
pub(crate) fn add(ledger: &mut Ledger, sender: Address, tx: SignedTransaction) -> Result<()> {
    let Totals { length, size, arrivals } = totals(ledger)?;
    let totals =
        Totals { length: length + 1, size: size + tx.length() as u64, arrivals: arrivals + 1 };
    check_room(totals.length, totals.size)?;
    let key = key(sender, tx.nonce());
    let pooled = PooledTransaction { sender, arrival: arrivals, version: ledger.version()?, tx };
    index(ledger, &pooled)?;
    let view = ledger.view_mut();
    view.set(hash_key(pooled.tx.hash()), key.clone());
    view.set(key, alloy_rlp::encode(pooled));
    view.set(TOTALS, alloy_rlp::encode(totals));
    Ok(())
}

/// Enters a transaction under [`RUN_ENDS`] and [`BY_VERSION`].
fn index(ledger: &mut Ledger, pooled: &PooledTransaction) -> Result<()> {
    let (sender, nonce) = (pooled.sender, pooled.tx.nonce());
    if has(ledger, sender, nonce.checked_sub(1))? {
        ledger.view_mut().remove(run_end_key(sender, nonce - 1));
    }
    if !has(ledger, sender, nonce.checked_add(1))? {
        ledger.view_mut().set(run_end_key(sender, nonce), Vec::new());
    }
    ledger.view_mut().set(version_key(pooled.version, pooled.arrival), key(sender, nonce));
    Ok(())
}

/// The ledger with [`RUN_ENDS`] and [`BY_VERSION`] built anew, or `None` if there is nothing to do. The two
/// are no part of the stored format: the release that last wrote the folder may not have kept them.
pub(crate) fn reindexed(mut ledger: Ledger) -> Result<Option<Ledger>> {
    let view = ledger.view();
    let old: Vec<_> = view.scan(RUN_ENDS).chain(view.scan(BY_VERSION)).collect::<Result<_, _>>()?;
    let all = list(&ledger, None)?;
    if old.is_empty() && all.is_empty() {
        return Ok(None);
    }
    old.into_iter().for_each(|(key, _)| ledger.view_mut().remove(key));
    all.iter().try_for_each(|pooled| index(&mut ledger, pooled))?;
    Ok(Some(ledger))
}

/// Does nothing if the transaction is not in the mempool.
pub(crate) fn remove(ledger: &mut Ledger, pooled: &PooledTransaction) -> Result<()> {
    if ledger.view().get(&hash_key(pooled.tx.hash()))?.is_some() {
        let Totals { length, size, arrivals } = totals(ledger)?;
        let size = size.saturating_sub(pooled.tx.length() as u64);
        let (sender, nonce) = (pooled.sender, pooled.tx.nonce());
        if has(ledger, sender, nonce.checked_sub(1))? {
            ledger.view_mut().set(run_end_key(sender, nonce - 1), Vec::new());
        }
        if !has(ledger, sender, nonce.checked_add(1))? {
            ledger.view_mut().remove(run_end_key(sender, nonce));
        }
        let view = ledger.view_mut();
        view.remove(version_key(pooled.version, pooled.arrival));
        view.remove(hash_key(pooled.tx.hash()));
        view.remove(key(sender, nonce));
        view.set(
            TOTALS,
            alloy_rlp::encode(Totals { length: length.saturating_sub(1), size, arrivals }),
        );
    }
    Ok(())
}

pub(crate) fn remove_if(
    ledger: &mut Ledger,
    should_remove: impl Fn(&PooledTransaction) -> bool,
) -> Result<()> {
    let all = list(ledger, None)?;
    all.iter().filter(|pooled| should_remove(pooled)).try_for_each(|pooled| remove(ledger, pooled))
}

/// Removes the transactions that arrived when the state had a later version than this.
pub(crate) fn remove_arrived_after(ledger: &mut Ledger, version: u64) -> Result<()> {
    let later = ledger.view().scan_from(BY_VERSION, &version_key(version + 1, 0));
    let later: Vec<PooledTransaction> = later
        .map(|entry| read(ledger, &entry?.1)?.ok_or_else(unreadable))
        .collect::<Result<_>>()?;
    later.iter().try_for_each(|pooled| remove(ledger, pooled))
}
