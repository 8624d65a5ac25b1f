//! Validators that agree on pila's Ethereum and Neo N3 blocks.
//!
//! Consensus, networking and catching up are [Malachite](https://github.com/circlefin/malachite)'s.
//! Pools, blocks and RPC are those of a [`pila_node::Replica`]. This crate joins the two: it says
//! what a proposal is, when one is valid, and when there is something to agree on.

mod cluster;
mod engine;
mod genesis;
mod host;
mod keys;
mod log;
mod proposal;
mod pulse;
mod record;
mod relay;
mod roster;
mod settings;
#[cfg(test)]
mod tests;

pub use cluster::{Cluster, Setup};
pub use genesis::{Genesis, GenesisValidator, MAX_VALIDATORS};
pub use keys::Secret;
pub use roster::{Activity, NodeStatus, Status};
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

impl From<pila_node::RpcError> for Error {
    fn from(error: pila_node::RpcError) -> Self {
        Self::new(error)
    }
}

impl From<pila_store::StoreError> for Error {
    fn from(error: pila_store::StoreError) -> Self {
        Self::new(error)
    }
}

type Result<T, E = Error> = std::result::Result<T, E>;
