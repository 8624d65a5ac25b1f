//! What can go wrong outside a contract.

use pila_store::StoreError;

use crate::n3::Rejection;

/// Why a ledger could not be read or extended. A contract's fault is a result, not an error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The transaction may not enter a block.
    #[error("{0}")]
    Rejected(Rejection),
    /// The block breaks a rule.
    #[error("the block is invalid: {0}")]
    Block(String),
    /// A stored value does not fit an iterator's options, for example because it cannot be
    /// deserialized.
    #[error("the iterator cannot give its next item: {0}")]
    Iterator(pila_neovm::Fault),
    /// The store failed. This says nothing about the block.
    #[error("{0}")]
    Store(StoreError),
    /// A fork needed something from the forked chain, and could not get it. This says nothing about
    /// the block.
    #[error("the forked chain could not be read: {0}")]
    Remote(String),
    /// The state cannot be edited in this way.
    #[error("{0}")]
    Edit(String),
    /// The caller's [`ShouldStop`](crate::ShouldStop) ended a run, which therefore has no result.
    #[error("the run was stopped before its end")]
    Stopped,
}

impl Error {
    pub(crate) fn damaged(what: &str) -> Self {
        Self::Store(StoreError::Damaged(format!("{what} is missing or unreadable")))
    }
}

impl From<StoreError> for Error {
    fn from(cause: StoreError) -> Self {
        Self::Store(cause)
    }
}

impl From<Rejection> for Error {
    fn from(cause: Rejection) -> Self {
        Self::Rejected(cause)
    }
}
