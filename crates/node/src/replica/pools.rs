//! The pools of a cluster's node, and how transactions enter and leave them.
//!
//! They are in memory: the other nodes have the same transactions, and only a receipt is a promise.
//! A ledger is read with a pool's lock held, so that it is never older than the pool.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, keccak256};
use parking_lot::Mutex;
use pila_ethereum::{SignedTransaction, decode_transaction, recover_sender};
use pila_neo::{Encoding, n3};

use super::{
    ClusterGenesis, Network, RelayedTransaction, ethereum_pool::EthereumPool, neo_pool::NeoPool,
};
use crate::{Event, Node, Result, RpcError, limits};

/// A transaction that has waited this long is passed on again.
pub(super) const PATIENCE: Duration = Duration::from_secs(2);

/// How many of each chain's are passed on again at once, and the most bytes before the last.
pub(super) const RESENT_LENGTH: usize = 1_000;
pub(super) const RESENT_SIZE: usize = 1 << 20;

/// The most time that is spent on verifying N3 transactions before they are passed on again.
const RESENDING_TIME: Duration = Duration::from_millis(100);

pub(crate) struct ReplicaPools {
    pub ethereum: Mutex<EthereumPool>,
    pub neo: Mutex<NeoPool>,
    pub network: Arc<dyn Network>,
    /// How long one N3 transaction may run, for this node to pool and propose it.
    pub(super) neo_time_limit: Duration,
    /// See [`ClusterGenesis::rewards_by_votes_at_election`].
    pub(super) rewards_by_votes_at_election: bool,
}

impl ReplicaPools {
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

    /// Takes a client's transaction.
    pub(crate) fn submit(
        &self,
        node: &Node,
        tx: SignedTransaction,
        sender: Address,
    ) -> Result<B256> {
        self.pool(node, &tx, sender)?;
        self.network.relay(RelayedTransaction::Ethereum(tx.encoded_2718().into()));
        Ok(*tx.hash())
    }

    /// Takes a client's transaction.
    pub(crate) fn submit_neo(&self, node: &Node, tx: n3::Transaction) -> Result<()> {
        let bytes = tx.to_bytes();
        let ledger = self.verify_neo(node, &tx)?;
        self.check_running_time(&ledger, &tx)?;
        self.pool_neo(node, tx)?;
        self.network.relay(RelayedTransaction::Neo(bytes.into()));
        Ok(())
    }

    pub(super) fn admit(&self, node: &Node, tx: &RelayedTransaction) -> Result<()> {
        match tx {
            RelayedTransaction::Ethereum(bytes) => {
                // Finding the sender costs more than all else.
                let (hash, ledger) = (keccak256(bytes), node.ledger()?);
                if self.ethereum.lock().find(hash).is_some() || ledger.place_of(hash)?.is_some() {
                    return Ok(());
                }
                let tx = decode_transaction(bytes)?;
                self.pool(node, &tx, recover_sender(&tx, &ledger.spec().rules_of(ledger.head()))?)
            }
            RelayedTransaction::Neo(bytes) => {
                let tx = n3::Transaction::from_bytes(bytes).map_err(RpcError::invalid_params)?;
                self.verify_neo(node, &tx)?;
                self.pool_neo(node, tx)
            }
        }
    }

    fn pool(&self, node: &Node, tx: &SignedTransaction, sender: Address) -> Result<()> {
        let size = tx.encode_2718_len();
        if size > limits::RELAYED_SIZE {
            return Err(RpcError::rejected(format_args!(
                "oversized data: the transaction has {size} bytes, and a cluster takes {}",
                limits::RELAYED_SIZE
            )));
        }
        let mut pool = self.ethereum.lock();
        pool.add(&node.ledger()?, tx.clone(), sender)?;
        drop(pool);
        node.watchers.lock().announce(tx, sender)
    }

    /// Gives the ledger on which the transaction is valid.
    fn verify_neo(&self, node: &Node, tx: &n3::Transaction) -> Result<n3::Ledger> {
        let hash = tx.hash();
        self.neo.lock().check_is_new(hash)?;
        if self.neo.lock().is_banned(hash) {
            return Err(self.too_slow());
        }
        let ledger = node.neo.ledger()?;
        ledger.verify(tx, 0)?;
        Ok(ledger)
    }

    fn pool_neo(&self, node: &Node, tx: n3::Transaction) -> Result<()> {
        let mut pool = self.neo.lock();
        pool.add(&node.neo.ledger()?, tx)
    }

    pub(crate) fn next_nonce(&self, node: &Node, sender: Address) -> Result<u64> {
        let pool = self.ethereum.lock();
        let mined = node.ledger()?.state().info(sender)?.unwrap_or_default().nonce;
        Ok(pool.first_gap(sender, mined))
    }

    pub(super) fn due_for_rebroadcast(&self, node: &Node) -> Result<Vec<RelayedTransaction>> {
        let encode =
            |tx: &SignedTransaction| RelayedTransaction::Ethereum(tx.encoded_2718().into());
        let mut due: Vec<_> =
            self.ethereum.lock().due_for_rebroadcast().iter().map(encode).collect();
        let (waiting, ledger) = (self.neo.lock().due_for_rebroadcast(), node.neo.ledger()?);
        // Votes wait for this thread. Those that there is no time to verify get their turn in a block.
        let began = Instant::now();
        for tx in waiting.into_iter().take_while(|_| began.elapsed() < RESENDING_TIME) {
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
        node: &Node,
        tx: &n3::Transaction,
        error: pila_neo::Error,
    ) -> Result<()> {
        match error {
            pila_neo::Error::Store(_) => return Err(error.into()),
            pila_neo::Error::Rejected(n3::Rejection::Known) => {}
            _ => node.emit(Event::Warning(format!("dropped {}: {error}", tx.hash()))),
        }
        self.neo.lock().remove(tx.hash());
        Ok(())
    }
}
