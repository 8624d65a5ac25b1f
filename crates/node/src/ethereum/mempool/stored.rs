//! A development node's mempool. It is kept in the store, so it outlasts a restart, and every view of the
//! chain has the mempool that goes with its blocks.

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

fn hash_key(hash: &B256) -> Vec<u8> {
    [BY_HASH, hash.as_slice()].concat()
}

fn decode<T: Decodable>(bytes: &[u8]) -> Result<T> {
    alloy_rlp::decode_exact(bytes).map_err(|_| Error::internal("the stored pool is unreadable"))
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
        let mut nonce = ledger.state().info(sender)?.unwrap_or_default().nonce;
        while nonce < u64::MAX && ledger.view().get(&key(sender, nonce))?.is_some() {
            nonce += 1;
        }
        Ok(nonce)
    }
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
    let version = ledger.version()?;
    let view = ledger.view_mut();
    view.set(hash_key(tx.hash()), key.clone());
    view.set(key, alloy_rlp::encode(PooledTransaction { sender, arrival: arrivals, version, tx }));
    view.set(TOTALS, alloy_rlp::encode(totals));
    Ok(())
}

/// Does nothing if the transaction is not in the mempool.
pub(crate) fn remove(ledger: &mut Ledger, pooled: &PooledTransaction) -> Result<()> {
    if ledger.view().get(&hash_key(pooled.tx.hash()))?.is_some() {
        let Totals { length, size, arrivals } = totals(ledger)?;
        let size = size.saturating_sub(pooled.tx.length() as u64);
        let view = ledger.view_mut();
        view.remove(hash_key(pooled.tx.hash()));
        view.remove(key(pooled.sender, pooled.tx.nonce()));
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
