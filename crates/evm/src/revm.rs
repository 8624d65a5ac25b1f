//! Adapters that let a database written for revm serve as pila's. They need the feature `revm`.

use std::sync::{PoisonError, RwLock};

use alloy_primitives::{Address, B256, U256, map::B256Map};
use revm_database_interface::{
    self as revm,
    state::{self as revm_state, Bytecode, EvmStorageSlot, TransactionId},
};

use crate::{AccountChange, AccountInfo, Code, Database, DatabaseError};

/// A [`Database`] over one of revm's.
///
/// If `D` is a revm `Database`, this is one. If `D` is a `DatabaseRef`, so is a reference to this,
/// which lets threads share it. [`Evm::transact_all`](crate::Evm::transact_all) needs both: revm's
/// `CacheDB` is both, and its `WrapDatabaseRef` makes any `DatabaseRef` both.
///
/// revm's traits cannot tell whether an account has storage. So here, as in revm, storage alone does
/// not prevent a creation (EIP-7610).
#[derive(Debug, Default)]
pub struct RevmDatabase<D> {
    /// revm's database.
    pub inner: D,
    codes: Codes,
}

/// The code that has been read, so that it is analysed once. It is also the only source of the code
/// that came with an account, as `AlloyDB` panics when asked for code by its hash.
#[derive(Debug, Default)]
struct Codes(RwLock<B256Map<(Code, Bytecode)>>);

impl Codes {
    fn find<T>(&self, hash: B256, pick: impl FnOnce(&(Code, Bytecode)) -> T) -> Option<T> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(&hash).map(pick)
    }

    fn get(&self, hash: B256) -> Option<Code> {
        self.find(hash, |(code, _)| code.clone())
    }

    fn insert(&self, code: Code, bytecode: Bytecode) {
        self.0
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(code.hash(), (code, bytecode));
    }

    fn keep(&self, hash: B256, bytecode: &Bytecode) -> Code {
        self.get(hash).unwrap_or_else(|| {
            let code = Code::with_hash(bytecode.original_bytes(), hash);
            self.insert(code.clone(), bytecode.clone());
            code
        })
    }

    /// revm's databases answer with empty code for a hash that they do not know.
    fn keep_unless_missing(&self, hash: B256, bytecode: &Bytecode) -> Result<Code, DatabaseError> {
        if bytecode.is_empty() {
            return Err(DatabaseError::new(format!("no code has the hash {hash}")));
        }
        Ok(self.keep(hash, bytecode))
    }

    /// Converts an account, and keeps its code if that came with it.
    fn adopt(&self, account: revm_state::AccountInfo) -> AccountInfo {
        let mut info = AccountInfo {
            nonce: account.nonce,
            balance: account.balance,
            ..AccountInfo::default()
        };
        // revm takes a zero hash to mean no code, too.
        if !account.code_hash.is_zero() {
            info.code_hash = account.code_hash;
        }
        if let Some(bytecode) = account.code.filter(|code| info.has_code() && !code.is_empty()) {
            self.keep(info.code_hash, &bytecode);
        }
        info
    }
}

impl<D> RevmDatabase<D> {
    /// Wraps `inner`. The code that is read through it is kept until [`Self::forget_code`].
    pub fn new(inner: D) -> Self {
        Self { inner, codes: Codes::default() }
    }

    /// Frees the code that has been read, which will then be analysed again. Commit any changes first.
    pub fn forget_code(&mut self) {
        self.codes = Codes::default();
    }

    /// Applies a transaction's changes.
    pub fn commit(&mut self, changes: &[AccountChange])
    where
        D: revm::DatabaseCommit,
    {
        let accounts = changes.iter().map(|change| (change.address, self.to_revm(change)));
        let accounts = accounts.collect();
        self.inner.commit(accounts);
    }

    fn to_revm(&self, change: &AccountChange) -> revm_state::Account {
        let convert = |info: AccountInfo| {
            let mut converted = revm_state::AccountInfo::default().with_code_hash(info.code_hash);
            (converted.nonce, converted.balance) = (info.nonce, info.balance);
            converted
        };
        let mut account = change.before.map_or_else(
            || revm_state::Account::new_not_existing(TransactionId::ZERO),
            |before| convert(before).into(),
        );
        account.mark_touch();
        let Some(after) = change.after else { return account.with_selfdestruct_mark() };

        account.info = convert(after);
        if let Some(code) = &change.code {
            let legacy = || Bytecode::new_legacy(code.bytes().clone());
            self.codes
                .insert(code.clone(), code.delegate().map_or_else(legacy, Bytecode::new_eip7702));
        }
        // Unchanged code is passed on too, because `CacheDB` may have its only copy in the old account.
        account.info.code = self.codes.find(after.code_hash, |(_, bytecode)| bytecode.clone());
        // revm clears the storage of a created account, and drops an empty one that is not marked so.
        if change.is_deployment() || change.before.is_none() {
            account.mark_created();
        }
        account.with_storage(change.storage.iter().map(|slot| {
            (slot.key, EvmStorageSlot::new_changed(slot.before, slot.after, TransactionId::ZERO))
        }))
    }
}

impl<D: revm::Database> Database for RevmDatabase<D> {
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        let account = self.inner.basic(address).map_err(DatabaseError::new)?;
        Ok(account.map(|account| self.codes.adopt(account)))
    }

    fn code(&mut self, hash: B256) -> Result<Code, DatabaseError> {
        if let Some(code) = self.codes.get(hash) {
            return Ok(code);
        }
        let bytecode = self.inner.code_by_hash(hash).map_err(DatabaseError::new)?;
        self.codes.keep_unless_missing(hash, &bytecode)
    }

    fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        self.inner.storage(address, key).map_err(DatabaseError::new)
    }

    fn has_storage(&mut self, _address: Address) -> Result<bool, DatabaseError> {
        Ok(false)
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError> {
        self.inner.block_hash(number).map_err(DatabaseError::new)
    }
}

impl<D: revm::DatabaseRef> Database for &RevmDatabase<D> {
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        let account = self.inner.basic_ref(address).map_err(DatabaseError::new)?;
        Ok(account.map(|account| self.codes.adopt(account)))
    }

    fn code(&mut self, hash: B256) -> Result<Code, DatabaseError> {
        if let Some(code) = self.codes.get(hash) {
            return Ok(code);
        }
        let bytecode = self.inner.code_by_hash_ref(hash).map_err(DatabaseError::new)?;
        self.codes.keep_unless_missing(hash, &bytecode)
    }

    fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        self.inner.storage_ref(address, key).map_err(DatabaseError::new)
    }

    fn has_storage(&mut self, _address: Address) -> Result<bool, DatabaseError> {
        Ok(false)
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError> {
        self.inner.block_hash_ref(number).map_err(DatabaseError::new)
    }
}
