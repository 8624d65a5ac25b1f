//! What can go wrong, with faults of a block kept apart from failures of the machine.

use alloy_primitives::{Address, B256};
use pila_evm::{DatabaseError, InvalidTransaction, TransactError};
use pila_store::StoreError;

/// Why the chain could not be read or extended.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The block breaks a rule.
    #[error("{0}")]
    Block(InvalidBlock),
    /// The transaction may not enter the block that is being built, which is as it was.
    #[error("{0}")]
    Rejected(Rejection),
    /// The store failed. This says nothing about the block.
    #[error("{0}")]
    Store(StoreError),
    /// The chain that this one was forked from could not be read.
    #[error("{0}")]
    Remote(String),
    /// The forked chain's node answered with a JSON-RPC error.
    #[error("{message}")]
    RemoteAnswered {
        /// The code of the node's JSON-RPC error.
        code: i64,
        /// What could not be read, followed by the node's message.
        message: String,
        /// The `data` field of the node's JSON-RPC error.
        data: Option<Box<serde_json::Value>>,
    },
    /// The chain's [interrupt](crate::Chain::with_interrupt) stopped a run, for this reason.
    #[error("{0}")]
    Interrupted(String),
    /// The store has no genesis block.
    #[error("there is no chain yet")]
    NoChain,
    /// The block came from a state dump, without its history.
    #[error("the state at block {0} is not known")]
    StateUnknown(u64),
    /// Only the given hashes are known, and a contract asked for another.
    #[error("the hash of block {0} was not given")]
    HashUnknown(u64),
    /// An earlier state can be run on, but not stored.
    #[error("an earlier state cannot be changed")]
    StateIsPast,
    /// Another ledger was committed since this one's parent was read.
    #[error("the chain has moved on since this block was made")]
    Stale,
}

/// The rule that a block breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // The messages say it.
#[non_exhaustive]
pub enum InvalidBlock {
    #[error("it is not a block in RLP: {0}")]
    Encoding(String),
    #[error("it has {size} bytes, and the most allowed is {limit}")]
    TooLarge { size: usize, limit: usize },
    #[error("its {field} is {given}, and should be {expected}")]
    Field { field: &'static str, given: String, expected: String },
    #[error("its access list has {items} accounts and slots, and its gas limit allows {limit}")]
    AccessListTooLong { items: u64, limit: u64 },
    #[error("its uncle {0} {1}")]
    Uncle(B256, String),
    #[error("its transaction {0} is invalid: {1}")]
    Transaction(usize, Rejection),
    #[error("the system contract {0} is missing or failed")]
    SystemCall(Address),
    #[error("the deposit contract logged a deposit of the wrong layout")]
    DepositLayout,
}

/// Why a transaction may not enter a block.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // The messages say it.
#[non_exhaustive]
pub enum Rejection {
    #[error("it is not a transaction in RLP: {0}")]
    Encoding(String),
    #[error("its signature is invalid")]
    Signature,
    #[error("it names a chain, which this fork does not allow yet")]
    ChainIdTooEarly,
    #[error("its gas limit, {limit}, is above the {left} left in the block")]
    NoGasLeft { limit: u64, left: u64 },
    #[error("its gas limit, {limit}, is above the {left} state gas left in the block")]
    NoStateGasLeft { limit: u64, left: u64 },
    #[error("its {count} blobs are more than the {left} left in the block")]
    NoBlobsLeft { count: u64, left: u64 },
    #[error("{0}")]
    Invalid(InvalidTransaction),
}

impl Error {
    pub(crate) fn damaged(what: &str) -> Self {
        Self::Store(StoreError::Damaged(format!("{what} is missing or unreadable")))
    }
}

impl From<InvalidBlock> for Error {
    fn from(cause: InvalidBlock) -> Self {
        Self::Block(cause)
    }
}

impl From<Rejection> for Error {
    fn from(cause: Rejection) -> Self {
        Self::Rejected(cause)
    }
}

impl From<StoreError> for Error {
    fn from(cause: StoreError) -> Self {
        Self::Store(cause)
    }
}

impl From<Error> for DatabaseError {
    fn from(error: Error) -> Self {
        Self::new(error)
    }
}

impl From<TransactError> for Error {
    fn from(error: TransactError) -> Self {
        match error {
            TransactError::Invalid(cause) => Rejection::Invalid(cause).into(),
            TransactError::Database(DatabaseError(cause)) => cause
                .downcast()
                .map_or_else(|other| StoreError::Io(other.to_string()).into(), |own| *own),
        }
    }
}
