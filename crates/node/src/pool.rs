//! Transactions that wait for a block. They are kept in the store, so they outlast a restart, and
//! every view of the chain has the pool that goes with it. A cluster's node has its pool in memory.

use std::collections::BTreeMap;

use alloy_consensus::Transaction;
use alloy_primitives::{Address, B256};
use alloy_rlp::{Decodable, Encodable, RlpDecodable, RlpEncodable};
use pila_ethereum::{Ledger, SignedTransaction};

use crate::{Node, Result, RpcError, limits};

/// Then the sender and the nonce.
const ENTRIES: &[u8] = b"np";
/// Then the hash. The value is the entry's key.
const BY_HASH: &[u8] = b"nh";
const TOTALS: &[u8] = b"nt";

/// A replacement must offer this many percent more.
const PRICE_BUMP: u128 = 10;

#[derive(Clone, RlpEncodable, RlpDecodable)]
pub(crate) struct Pooled {
    pub sender: Address,
    /// Counts up, to order transactions that pay the same.
    pub arrival: u64,
    /// The state's version when it came.
    pub version: u64,
    pub tx: SignedTransaction,
}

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
    alloy_rlp::decode_exact(bytes).map_err(|_| RpcError::internal("the stored pool is unreadable"))
}

fn read<T: Decodable>(ledger: &Ledger, key: &[u8]) -> Result<Option<T>> {
    ledger.view().get(key)?.map(|bytes| decode(&bytes)).transpose()
}

fn totals(ledger: &Ledger) -> Result<Totals> {
    Ok(read(ledger, TOTALS)?.unwrap_or_default())
}

pub(crate) fn find(ledger: &Ledger, hash: B256) -> Result<Option<Pooled>> {
    ledger.view().get(&hash_key(&hash))?.map_or(Ok(None), |key| read(ledger, &key))
}

/// The transactions of one sender or of all, by sender and then by nonce.
pub(crate) fn list(ledger: &Ledger, sender: Option<Address>) -> Result<Vec<Pooled>> {
    if totals(ledger)?.length == 0 {
        return Ok(Vec::new());
    }
    let prefix = [ENTRIES, sender.as_ref().map_or(&[], |sender| sender.as_slice())].concat();
    ledger.view().scan(&prefix).map(|entry| decode(&entry?.1)).collect()
}

pub(crate) type BySender = BTreeMap<Address, Vec<SignedTransaction>>;

/// Reading whichever pool the node has. One in memory is read before the ledger, as a transaction
/// leaves it only once its block can be seen.
impl Node {
    /// The ledger, and the [`list`] that waits on it.
    pub(crate) fn pooled(&self, sender: Option<Address>) -> Result<(Ledger, Vec<Pooled>)> {
        let held = self.member.as_ref().map(|member| member.ethereum.lock().list(sender));
        let ledger = self.ledger()?;
        let pooled = held.map_or_else(|| list(&ledger, sender), Ok)?;
        Ok((ledger, pooled))
    }

    /// The ledger, and the transaction if it waits.
    pub(crate) fn find_pooled(&self, hash: B256) -> Result<(Ledger, Option<Pooled>)> {
        let held = self.member.as_ref().map(|member| member.ethereum.lock().find(hash).cloned());
        let ledger = self.ledger()?;
        let pooled = held.map_or_else(|| find(&ledger, hash), Ok)?;
        Ok((ledger, pooled))
    }

    /// The nonce after the sender's mined transactions and those that wait with no gap before them.
    pub(crate) fn next_nonce(&self, ledger: &Ledger, sender: Address) -> Result<u64> {
        if let Some(member) = &self.member {
            return member.next_nonce(self, sender);
        }
        let mut nonce = ledger.state().info(sender)?.unwrap_or_default().nonce;
        while nonce < u64::MAX && ledger.view().get(&key(sender, nonce))?.is_some() {
            nonce += 1;
        }
        Ok(nonce)
    }

    /// Those with no gap in the nonces before them, and the rest.
    pub(crate) fn pending_and_queued(&self, sender: Option<Address>) -> Result<[BySender; 2]> {
        let (ledger, pooled) = self.pooled(sender)?;
        let mut halves = [BySender::new(), BySender::new()];
        for queue in pooled.chunk_by(|a, b| a.sender == b.sender) {
            let gap = self.next_nonce(&ledger, queue[0].sender)?;
            for Pooled { sender, tx, .. } in queue {
                halves[usize::from(tx.nonce() > gap)].entry(*sender).or_default().push(tx.clone());
            }
        }
        Ok(halves)
    }
}

/// Takes out the transaction with the same sender and nonce, if `tx` pays enough to replace it.
pub(crate) fn make_way(ledger: &mut Ledger, sender: Address, tx: &SignedTransaction) -> Result<()> {
    let Some(old) = read::<Pooled>(ledger, &key(sender, tx.nonce()))? else { return Ok(()) };
    check_replacement(&old, tx)?;
    remove(ledger, &old)
}

pub(crate) fn check_replacement(old: &Pooled, tx: &SignedTransaction) -> Result<()> {
    if old.tx.hash() == tx.hash() {
        return Err(RpcError::rejected("already known: the transaction is in the pool"));
    }
    let bumped = |price: u128| price.saturating_add(price / (100 / PRICE_BUMP));
    if tx.max_fee_per_gas() < bumped(old.tx.max_fee_per_gas()).max(1)
        || tx.priority_fee_or_price() < bumped(old.tx.priority_fee_or_price())
    {
        return Err(RpcError::rejected(format_args!(
            "replacement transaction underpriced: its fees must be {PRICE_BUMP}% above those of {}",
            old.tx.hash()
        )));
    }
    Ok(())
}

pub(crate) fn check_room(length: u64, size: u64) -> Result<()> {
    if length > limits::POOL_LENGTH || size > limits::POOL_SIZE {
        return Err(RpcError::limit(format_args!(
            "the pool is full: it holds {} transactions or {} MiB",
            limits::POOL_LENGTH,
            limits::POOL_SIZE >> 20
        )));
    }
    Ok(())
}

/// After [`make_way`].
pub(crate) fn add(ledger: &mut Ledger, sender: Address, tx: SignedTransaction) -> Result<()> {
    let Totals { length, size, arrivals } = totals(ledger)?;
    let totals =
        Totals { length: length + 1, size: size + tx.length() as u64, arrivals: arrivals + 1 };
    check_room(totals.length, totals.size)?;
    let (key, version) = (key(sender, tx.nonce()), ledger.version()?);
    let view = ledger.view_mut();
    view.set(hash_key(tx.hash()), key.clone());
    view.set(key, alloy_rlp::encode(Pooled { sender, arrival: arrivals, version, tx }));
    view.set(TOTALS, alloy_rlp::encode(totals));
    Ok(())
}

/// Does nothing if it is not in the pool.
pub(crate) fn remove(ledger: &mut Ledger, pooled: &Pooled) -> Result<()> {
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

pub(crate) fn remove_if(ledger: &mut Ledger, is_doomed: impl Fn(&Pooled) -> bool) -> Result<()> {
    let all = list(ledger, None)?;
    all.iter().filter(|pooled| is_doomed(pooled)).try_for_each(|pooled| remove(ledger, pooled))
}
