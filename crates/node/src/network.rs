//! What a node asks of the other nodes of its cluster.

use std::ops::RangeInclusive;

use pila_store::{Bytes, StoreError, View};
use serde_json::Value;

/// A transaction as nodes relay it, in its chain's encoding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum RelayedTransaction {
    Ethereum(Bytes),
    Neo(Bytes),
}

/// What a replica asks of its cluster. No method may block.
pub trait Network: Send + Sync {
    /// A client's transaction has entered the mempool, and the other nodes should have it.
    fn relay(&self, tx: RelayedTransaction);

    /// How many other nodes it hears from.
    fn peer_count(&self) -> usize;

    /// While the node is behind: the height at which it began to catch up, and the one to reach.
    fn catching_up(&self) -> Option<RangeInclusive<u64>>;

    /// The answer to `pila_clusterStatus`.
    fn status(&self) -> Value;

    /// The answer to `pila_getCertificate`.
    fn certificate(&self, view: &View, height: u64) -> Result<Value, StoreError>;
}
