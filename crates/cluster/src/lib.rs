//! Validators that agree on pila's Ethereum and Neo N3 blocks.
//!
//! [Malachite](https://github.com/circlefin/malachite) provides Tendermint consensus, gossip and
//! value sync. A [`pila_node::Replica`] provides the mempools, block execution and RPC. This crate
//! is the Malachite application that joins the two.
//!
//! To follow one height from start to commit, read in this order:
//!
//! 1. `host/mod.rs`: when a node starts a height, and when a validator may vote.
//! 2. `host/handlers.rs`: the reply to each request that Malachite makes.
//! 3. `host/proposals.rs`: building, receiving, validating and committing proposals.
//! 4. `value.rs`: what a proposed value contains, and the rules that make it valid.
//!
//! `engine/` implements Malachite's traits and starts its actors.

mod cluster;
mod engine;
mod folder;
mod genesis;
mod heartbeat;
mod host;
mod keys;
mod log;
mod peer_table;
mod record;
mod relay;
mod settings;
#[cfg(test)]
mod tests;
mod value;

pub use cluster::{Cluster, Setup};
pub use folder::{NewCluster, NewClusterOptions, NodeFolder};
pub use genesis::{Genesis, GenesisValidator, MAX_VALIDATORS};
pub use keys::Secret;
pub use peer_table::{Activity, NodeStatus, Status};
pub use settings::{Endpoint, Settings};
pub use tracing::Level;

/// Why a node did not start, or had to stop.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}

impl From<pila_node::Error> for Error {
    fn from(error: pila_node::Error) -> Self {
        Self::new(error)
    }
}

impl From<pila_store::StoreError> for Error {
    fn from(error: pila_store::StoreError) -> Self {
        Self::new(error)
    }
}

type Result<T, E = Error> = std::result::Result<T, E>;
