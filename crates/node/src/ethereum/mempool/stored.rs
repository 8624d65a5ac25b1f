//! A development node's mempool. It is kept in the store, so it outlasts a restart, and every view of the
//! chain has the mempool that goes with its blocks.

use alloy_consensus::Transaction;
use alloy_primitives::{Address, B256};
use alloy_rlp::{Decodable, Encodable, RlpDecodable, RlpEncodable};
use pila_ethereum::{Ledger, SignedTransaction};

use super::{Mempool, PooledTransaction, check_room, nonce_set::NonceSet};
use crate::{Error, Result, ethereum::EthereumNode};

/// The prefix of a transaction's key. It is followed by the sender and the nonce.
const ENTRIES: &[u8] = b"np";
/// The prefix of the index by hash. Its values are transactions' keys.
const BY_HASH: &[u8] = b"nh";
/// The prefix of each sender's [`NonceSet`]. It is followed by the sender.
const NONCES: &[u8] = b"ne";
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

fn nonces_key(sender: Address) -> Vec<u8> {
    [NONCES, sender.as_slice()].concat()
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
        let mined = ledger.state().info(sender)?.unwrap_or_default().nonce;
        let pooled: Option<NonceSet> = read(ledger, &nonces_key(sender))?;
        Ok(pooled.map_or(mined, |pooled| pooled.first_gap_from(mined)))
    }

    fn count(&self, node: &EthereumNode) -> Result<[u64; 2]> {
        let ledger = node.ledger()?;
        let state = ledger.state();
        let mut pending = 0;
        for entry in ledger.view().scan(NONCES) {
            let (key, pooled) = entry?;
            let sender = Address::try_from(&key[NONCES.len()..]).map_err(|_| unreadable())?;
            let mined = state.info(sender)?.unwrap_or_default().nonce;
            pending += decode::<NonceSet>(&pooled)?.first_gap_from(mined) - mined;
        }
        Ok([pending, totals(&ledger)?.length.saturating_sub(pending)])
    }
}

fn edit_nonces(
    ledger: &mut Ledger,
    sender: Address,
    edit: impl FnOnce(&mut NonceSet),
) -> Result<()> {
    let key = nonces_key(sender);
    let mut nonces: NonceSet = read(ledger, &key)?.unwrap_or_default();
    edit(&mut nonces);
    ledger.view_mut().put(key, (!nonces.is_empty()).then(|| alloy_rlp::encode(nonces).into()));
    Ok(())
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

/// Enters a transaction under [`NONCES`] and [`BY_VERSION`].
fn index(ledger: &mut Ledger, pooled: &PooledTransaction) -> Result<()> {
    let (sender, nonce) = (pooled.sender, pooled.tx.nonce());
    edit_nonces(ledger, sender, |nonces| nonces.insert(nonce))?;
    ledger.view_mut().set(version_key(pooled.version, pooled.arrival), key(sender, nonce));
    Ok(())
}

/// The ledger with [`NONCES`] and [`BY_VERSION`] built anew, or `None` if there is nothing to do. The two
/// are no part of the stored format: the release that last wrote the folder may not have kept them.
pub(crate) fn reindexed(mut ledger: Ledger) -> Result<Option<Ledger>> {
    let view = ledger.view();
    let old: Vec<_> = view.scan(NONCES).chain(view.scan(BY_VERSION)).collect::<Result<_, _>>()?;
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
        edit_nonces(ledger, sender, |nonces| nonces.remove(nonce))?;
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
