//! What can go wrong in the node, apart from the code and the words that JSON-RPC gives it.

use std::{fmt::Display, time::Duration};

use alloy_primitives::B256;
use pila_ethereum::Rejection;
use pila_evm::{InvalidTransaction, TransactError};
use pila_store::StoreError;

use crate::{Interrupted, limits};

/// Why the node could not do something.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Ethereum's chain refused a block or a transaction, or could not be read.
    #[error("{0}")]
    Ethereum(#[from] pila_ethereum::Error),
    /// N3's chain refused a block or a transaction, or could not be read.
    #[error("{0}")]
    Neo(#[from] pila_neo::Error),
    /// A mempool refused a transaction that may be valid.
    #[error("{0}")]
    Mempool(#[from] MempoolError),
    /// The bytes of a relayed N3 transaction could not be decoded.
    #[error("{0}")]
    MalformedNeoTransaction(String),
    /// The request was stopped before it ended.
    #[error("{0}")]
    Interrupted(#[from] Interrupted),
    /// The store failed.
    #[error("{0}")]
    Store(#[from] StoreError),
    /// The chain is in a state in which the node cannot do this. The text says why.
    #[error("{0}")]
    Unsupported(String),
    /// The node's own records are unreadable, or one of its threads panicked.
    #[error("{0}")]
    Internal(String),
}

/// Why a mempool refused a transaction. The texts are those that each chain's clients look for.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs)] // The messages say it.
pub enum MempoolError {
    #[error("already known: the transaction is in the pool")]
    AlreadyKnown,
    #[error(
        "replacement transaction underpriced: its fees must be {}% above those of {replaced}",
        limits::REPLACEMENT_PRICE_BUMP
    )]
    Underpriced { replaced: B256 },
    #[error(
        "the pool is full: it holds {} transactions or {} MiB",
        limits::POOL_LENGTH,
        limits::POOL_SIZE >> 20
    )]
    Full,
    #[error(
        "oversized data: the transaction has {size} bytes, and a cluster takes {}",
        limits::RELAYED_SIZE
    )]
    Oversized { size: usize },
    #[error("Already in pool")]
    NeoAlreadyKnown,
    #[error("Memory pool capacity reached")]
    NeoFull,
    #[error("Policy check failed - it runs for more than {limit:?}, which is this node's limit")]
    NeoTooSlow { limit: Duration },
}

impl Error {
    pub(crate) fn internal(cause: impl Display) -> Self {
        Self::Internal(cause.to_string())
    }

    /// Whether a transaction was refused for a fault that no honest node would relay: bytes that cannot be
    /// decoded, or an invalid N3 signature. Other refusals are normal between nodes at different heights.
    pub fn is_never_valid(&self) -> bool {
        matches!(
            self,
            Self::Ethereum(pila_ethereum::Error::Rejected(Rejection::Encoding(_)))
                | Self::Neo(pila_neo::Error::Rejected(pila_neo::n3::Rejection::Signature(_)))
                | Self::MalformedNeoTransaction(_)
        )
    }
}

impl From<Rejection> for Error {
    fn from(cause: Rejection) -> Self {
        Self::Ethereum(cause.into())
    }
}

impl From<InvalidTransaction> for Error {
    fn from(cause: InvalidTransaction) -> Self {
        Rejection::Invalid(cause).into()
    }
}

impl From<TransactError> for Error {
    fn from(error: TransactError) -> Self {
        Self::Ethereum(error.into())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}

/// Why a node did not start, or had to stop.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct StartError(pub(crate) String);

impl<E: Into<Error>> From<E> for StartError {
    fn from(error: E) -> Self {
        Self(error.into().to_string())
    }
}

/// An option contradicts the chain that is in the store.
pub(crate) fn contradiction(what: impl Display) -> StartError {
    StartError(format!(
        "{what}; leave the flag out, or start a new chain with another --data or with --temp"
    ))
}
