//! The state that a transaction starts from.

use std::{error::Error, sync::Arc};

use alloy_primitives::{Address, B256, KECCAK256_EMPTY, U256};

use crate::{Code, word};

/// An account without its code and storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccountInfo {
    /// Transactions sent, or contracts created.
    pub nonce: u64,
    /// In wei.
    pub balance: U256,
    /// The Keccak-256 hash of its code, empty or not.
    pub code_hash: B256,
}

impl AccountInfo {
    /// Whether its code is not empty.
    #[inline]
    pub fn has_code(&self) -> bool {
        self.code_hash != KECCAK256_EMPTY
    }

    /// Whether it has no nonce, balance or code (EIP-161).
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.nonce == 0 && word::is_zero(self.balance) && !self.has_code()
    }
}

impl Default for AccountInfo {
    fn default() -> Self {
        Self { nonce: 0, balance: U256::ZERO, code_hash: KECCAK256_EMPTY }
    }
}

/// A read that failed. It ends the transaction without a result; no contract sees it.
#[derive(Debug, thiserror::Error)]
#[error("state could not be read: {0}")]
pub struct DatabaseError(pub Box<dyn Error + Send + Sync>);

impl DatabaseError {
    /// Wraps an error or a message.
    pub fn new(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self(cause.into())
    }
}

/// A source of state. A transaction reads each account and slot at most once, and writes nothing.
pub trait Database {
    /// The account at `address`, if there is one.
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError>;

    /// The code with this hash, which [`Self::account`] gave. Never asked for empty code.
    /// Make it with [`Code::with_hash`], so that it is not hashed again. Keep it and hand out clones,
    /// so that it is analysed once.
    fn code(&mut self, hash: B256) -> Result<Code, DatabaseError>;

    /// A slot of an account that exists; zero if it was never set.
    fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError>;

    /// Whether an account that exists has any non-zero slot. No contract may be created there
    /// (EIP-7610).
    fn has_storage(&mut self, address: Address) -> Result<bool, DatabaseError>;

    /// The hash of one of the 256 blocks before the current one.
    fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError>;
}

/// Implements [`Database`] for a pointer, given how to reach a database from `this`.
macro_rules! forward {
    ([$($generics:tt)*] $pointer:ty, |$this:ident| $database:expr) => {
        impl<$($generics)*> Database for $pointer {
            fn account(&mut $this, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
                $database.account(address)
            }
            fn code(&mut $this, hash: B256) -> Result<Code, DatabaseError> {
                $database.code(hash)
            }
            fn storage(&mut $this, address: Address, key: U256) -> Result<U256, DatabaseError> {
                $database.storage(address, key)
            }
            fn has_storage(&mut $this, address: Address) -> Result<bool, DatabaseError> {
                $database.has_storage(address)
            }
            fn block_hash(&mut $this, number: u64) -> Result<B256, DatabaseError> {
                $database.block_hash(number)
            }
        }
    };
}

forward!([D: Database + ?Sized] &mut D, |self| (**self));
forward!([D: Database + ?Sized] Box<D>, |self| (**self));
forward!([] crate::InMemoryDatabase, |self| (&mut &*self));
forward!([] && crate::InMemoryDatabase, |self| (&mut &***self));
forward!([] Arc<crate::InMemoryDatabase>, |self| (&mut &**self));
