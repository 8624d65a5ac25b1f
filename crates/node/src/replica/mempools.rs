//! The mempools of a cluster's node, and how transactions enter and leave them.
//!
//! They are only in memory: the other nodes have the same transactions, and a client is promised nothing
//! until it has a receipt. A ledger is read with a mempool's lock held, so it is never older than that mempool.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, keccak256};
use parking_lot::Mutex;
use pila_ethereum::{Ledger, SignedTransaction, decode_transaction, recover_sender};
use pila_neo::{Encoding, n3};
use pila_neo_format::Hash256;

use super::{ClusterGenesis, ethereum_mempool::EthereumMempool};
use crate::{
    Error, Event, MempoolError, Network, Node, RelayedTransaction, Result,
    ethereum::{
        EthereumNode,
        mempool::{Mempool, PooledTransaction},
    },
    limits, neo,
    neo::{NeoNode, pool::NeoMempool},
};

/// A transaction that has waited this long is broadcast again.
pub(super) const REBROADCAST_DELAY: Duration = Duration::from_secs(2);

/// The most transactions of each chain that are rebroadcast at once, and about the most bytes.
pub(super) const REBROADCAST_COUNT: usize = 1_000;
pub(super) const REBROADCAST_SIZE: usize = 1 << 20;

/// The most time that is spent on verifying N3 transactions before they are rebroadcast.
const REVERIFICATION_TIME: Duration = Duration::from_millis(100);

pub(crate) struct ReplicaMempools {
    pub ethereum: Mutex<EthereumMempool>,
    pub neo: Mutex<NeoMempool>,
    network: Arc<dyn Network>,
    /// How long one N3 transaction may run, for this node to pool and propose it.
    pub(super) neo_time_limit: Duration,
    /// See [`ClusterGenesis::rewards_by_votes_at_election`].
    pub(super) rewards_by_votes_at_election: bool,
}

impl ReplicaMempools {
    pub(super) fn new(
        network: Arc<dyn Network>,
        genesis: &ClusterGenesis,
        neo_time_limit: Duration,
    ) -> Self {
        Self {
            ethereum: Mutex::default(),
            neo: Mutex::default(),
            network,
            neo_time_limit,
            rewards_by_votes_at_election: genesis.rewards_by_votes_at_election,
        }
    }

    pub(super) fn admit(&self, node: &Node, tx: &RelayedTransaction) -> Result<()> {
        match tx {
            RelayedTransaction::Ethereum(bytes) => {
                // Recovering the sender is the costly part, so known transactions are skipped first.
                let hash = keccak256(bytes);
                let ledger = node.ethereum.ledger()?;
                if self.ethereum.lock().find(hash).is_some() || ledger.place_of(hash)?.is_some() {
                    return Ok(());
                }
                let tx = decode_transaction(bytes)?;
                self.add(
                    &node.ethereum,
                    &tx,
                    recover_sender(&tx, &ledger.spec().rules_of(ledger.head()))?,
                )
            }
            RelayedTransaction::Neo(bytes) => {
                let tx = n3::Transaction::from_bytes(bytes)
                    .map_err(|error| Error::MalformedNeoTransaction(error.to_string()))?;
                self.verify_neo(&node.neo, &tx)?;
                self.add_neo(&node.neo, tx)
            }
        }
    }

    fn add(&self, node: &EthereumNode, tx: &SignedTransaction, sender: Address) -> Result<()> {
        let size = tx.encode_2718_len();
        if size > limits::RELAYED_SIZE {
            return Err(MempoolError::Oversized { size }.into());
        }
        let mut pool = self.ethereum.lock();
        pool.add(&node.ledger()?, tx.clone(), sender)?;
        drop(pool);
        node.announce(tx, sender)
    }

    /// Returns the ledger on which the transaction is valid.
    fn verify_neo(&self, node: &NeoNode, tx: &n3::Transaction) -> Result<n3::Ledger> {
        let hash = tx.hash();
        self.neo.lock().check_is_new(hash)?;
        if self.neo.lock().is_banned(hash) {
            return Err(self.too_slow());
        }
        let ledger = node.ledger()?;
        ledger.verify(tx, 0)?;
        Ok(ledger)
    }

    fn add_neo(&self, node: &NeoNode, tx: n3::Transaction) -> Result<()> {
        let mut pool = self.neo.lock();
        pool.add(&node.ledger()?, tx)
    }

    pub(super) fn due_for_rebroadcast(&self, node: &NeoNode) -> Result<Vec<RelayedTransaction>> {
        let encode =
            |tx: &SignedTransaction| RelayedTransaction::Ethereum(tx.encoded_2718().into());
        let mut due: Vec<_> =
            self.ethereum.lock().due_for_rebroadcast().iter().map(encode).collect();
        let waiting = self.neo.lock().due_for_rebroadcast(
            REBROADCAST_DELAY,
            REBROADCAST_COUNT,
            REBROADCAST_SIZE,
        );
        let ledger = node.ledger()?;
        // Votes wait for this thread, so the time is limited. The rest are verified when a block is built.
        let began = Instant::now();
        for tx in waiting.into_iter().take_while(|_| began.elapsed() < REVERIFICATION_TIME) {
            match ledger.reverify(&tx, 0) {
                Ok(()) => due.push(RelayedTransaction::Neo(tx.to_bytes().into())),
                Err(error) => self.drop_neo(node, &tx, error)?,
            }
        }
        Ok(due)
    }

    /// Takes out a transaction that a ledger has refused, unless its store failed.
    pub(super) fn drop_neo(
        &self,
        node: &NeoNode,
        tx: &n3::Transaction,
        error: pila_neo::Error,
    ) -> Result<()> {
        match error {
            pila_neo::Error::Store(_) => return Err(error.into()),
            pila_neo::Error::Rejected(n3::Rejection::Known) => {}
            _ => node.shared.emit(Event::Warning(format!("dropped {}: {error}", tx.hash()))),
        }
        self.neo.lock().remove(tx.hash());
        Ok(())
    }
}

impl Mempool for ReplicaMempools {
    fn submit(&self, node: &EthereumNode, tx: SignedTransaction, sender: Address) -> Result<B256> {
        self.add(node, &tx, sender)?;
        self.network.relay(RelayedTransaction::Ethereum(tx.encoded_2718().into()));
        Ok(*tx.hash())
    }

    fn list(
        &self,
        node: &EthereumNode,
        sender: Option<Address>,
    ) -> Result<(Ledger, Vec<PooledTransaction>)> {
        let pooled = self.ethereum.lock().list(sender);
        Ok((node.ledger()?, pooled))
    }

    fn find(&self, node: &EthereumNode, hash: B256) -> Result<(Ledger, Option<PooledTransaction>)> {
        let pooled = self.ethereum.lock().find(hash).cloned();
        Ok((node.ledger()?, pooled))
    }

    /// The caller's ledger may be older than the mempool, so the latest is read under its lock.
    fn next_nonce(&self, node: &EthereumNode, _: &Ledger, sender: Address) -> Result<u64> {
        let mempool = self.ethereum.lock();
        let mined = node.ledger()?.state().info(sender)?.unwrap_or_default().nonce;
        Ok(mempool.first_gap(sender, mined))
    }
}

impl neo::Mempool for ReplicaMempools {
    fn submit(&self, node: &NeoNode, tx: n3::Transaction) -> Result<()> {
        let bytes = tx.to_bytes();
        let ledger = self.verify_neo(node, &tx)?;
        self.check_running_time(&ledger, &tx)?;
        self.add_neo(node, tx)?;
        self.network.relay(RelayedTransaction::Neo(bytes.into()));
        Ok(())
    }

    fn find(&self, hash: Hash256) -> Option<n3::Transaction> {
        self.neo.lock().find(hash).cloned()
    }

    fn hashes(&self) -> Vec<Hash256> {
        self.neo.lock().hashes()
    }
}
