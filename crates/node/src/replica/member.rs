//! The pools of a cluster's node, and how transactions enter and leave them.
//!
//! They are in memory: the other nodes have the same transactions, and only a receipt is a promise.
//! A ledger is read with a pool's lock held, so that it is never older than the pool.

use std::{sync::Arc, time::Duration};

use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, keccak256};
use parking_lot::Mutex;
use pila_ethereum::{SignedTransaction, decode_transaction, recover_sender};
use pila_neo::{Encoding, n3};

use super::{Network, Relayed, ethereum_pool::EthereumPool, neo_pool::NeoPool};
use crate::{Event, Node, Result, RpcError, limits};

/// A transaction that has waited this long is passed on again.
pub(super) const PATIENCE: Duration = Duration::from_secs(2);

/// How many of each chain's are passed on again at once, and the most bytes before the last.
pub(super) const RESENT_LENGTH: usize = 1_000;
pub(super) const RESENT_SIZE: usize = 1 << 20;

pub(crate) struct Member {
    pub ethereum: Mutex<EthereumPool>,
    pub neo: Mutex<NeoPool>,
    pub network: Arc<dyn Network>,
}

impl Member {
    pub(super) fn new(network: Arc<dyn Network>) -> Self {
        Self { ethereum: Mutex::default(), neo: Mutex::default(), network }
    }

    /// Takes a client's transaction.
    pub(crate) fn submit(
        &self,
        node: &Node,
        tx: SignedTransaction,
        sender: Address,
    ) -> Result<B256> {
        self.pool(node, &tx, sender)?;
        self.network.relay(Relayed::Ethereum(tx.encoded_2718().into()));
        Ok(*tx.hash())
    }

    /// Takes a client's transaction.
    pub(crate) fn submit_neo(&self, node: &Node, tx: n3::Transaction) -> Result<()> {
        let bytes = tx.to_bytes();
        self.pool_neo(node, tx)?;
        self.network.relay(Relayed::Neo(bytes.into()));
        Ok(())
    }

    pub(super) fn admit(&self, node: &Node, tx: &Relayed) -> Result<()> {
        match tx {
            Relayed::Ethereum(bytes) => {
                // Finding the sender costs more than all else.
                let (hash, ledger) = (keccak256(bytes), node.ledger()?);
                if self.ethereum.lock().find(hash).is_some() || ledger.place_of(hash)?.is_some() {
                    return Ok(());
                }
                let tx = decode_transaction(bytes)?;
                self.pool(node, &tx, recover_sender(&tx, &ledger.spec().rules_of(ledger.head()))?)
            }
            Relayed::Neo(bytes) => {
                let tx = n3::Transaction::from_bytes(bytes).map_err(RpcError::invalid_params)?;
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

    fn pool_neo(&self, node: &Node, tx: n3::Transaction) -> Result<()> {
        self.neo.lock().check_is_new(tx.hash())?;
        node.neo.ledger()?.verify(&tx, 0)?;
        let mut pool = self.neo.lock();
        pool.add(&node.neo.ledger()?, tx)
    }

    pub(crate) fn next_nonce(&self, node: &Node, sender: Address) -> Result<u64> {
        let pool = self.ethereum.lock();
        let mined = node.ledger()?.state().info(sender)?.unwrap_or_default().nonce;
        Ok(pool.first_gap(sender, mined))
    }

    pub(super) fn overdue(&self, node: &Node) -> Result<Vec<Relayed>> {
        let encode = |tx: &SignedTransaction| Relayed::Ethereum(tx.encoded_2718().into());
        let mut overdue: Vec<_> = self.ethereum.lock().overdue().iter().map(encode).collect();
        let (waiting, ledger) = (self.neo.lock().overdue(), node.neo.ledger()?);
        for tx in waiting {
            match ledger.verify_again(&tx, 0) {
                Ok(()) => overdue.push(Relayed::Neo(tx.to_bytes().into())),
                Err(error) => self.drop_neo(node, &tx, error)?,
            }
        }
        Ok(overdue)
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
            _ => node.tell(Event::Warning(format!("dropped {}: {error}", tx.hash()))),
        }
        self.neo.lock().remove(tx.hash());
        Ok(())
    }
}
