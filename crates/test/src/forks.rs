//! The other chains that a project's tests fork. All tests share what has been fetched.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use alloy_primitives::{Address, B256, U256, map::B256Map};
use anyhow::Result;
use parking_lot::{Mutex, RwLock};
use pila_evm::{AccountInfo, Code, DatabaseError};
use pila_node::{ClientSettings, ForkOptions, RemoteChain};
use pila_store::Store;

/// Another chain at one block.
pub(crate) struct Fork {
    pub chain: RemoteChain,
    pub url: String,
    /// The same `Code` each time, so that it is analysed once.
    codes: RwLock<B256Map<Code>>,
}

impl Fork {
    pub(crate) fn account(&self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        self.chain.state.account(address, self.chain.height).map_err(DatabaseError::new)
    }

    pub(crate) fn code(&self, hash: B256) -> Result<Code, DatabaseError> {
        if let Some(code) = self.codes.read().get(&hash) {
            return Ok(code.clone());
        }
        let code = self.chain.state.code(hash).map_err(DatabaseError::new)?;
        Ok(self.codes.write().entry(hash).or_insert(code).clone())
    }

    pub(crate) fn storage(&self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        self.chain.state.storage(address, key, self.chain.height).map_err(DatabaseError::new)
    }

    pub(crate) fn block_hash(&self, number: u64) -> Result<B256, DatabaseError> {
        self.chain.state.block_hash(number).map_err(DatabaseError::new)
    }
}

/// A URL, and a block or else the latest.
type Key = (String, Option<u64>);

pub(crate) struct Forks {
    /// Where the answers about numbered blocks are kept, unless the project forbids that.
    folder: Option<PathBuf>,
    kept: OnceLock<Option<Arc<Store>>>,
    /// The latest block is asked for once, so that all runs and their replays see the same state.
    open: Mutex<HashMap<Key, Arc<Fork>>>,
}

impl Forks {
    pub(crate) fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, kept: OnceLock::new(), open: Mutex::default() }
    }

    pub(crate) fn open(&self, url: &str, block: Option<u64>) -> Result<Arc<Fork>> {
        let key = (url.to_owned(), block);
        if let Some(fork) = self.open.lock().get(&key) {
            return Ok(fork.clone());
        }
        let mut options = ForkOptions::from_urls(&[url], ClientSettings::default())?;
        options.block_number = block.or(options.block_number);
        // Another run of the tests may have the folder locked. This one then fetches everything itself.
        let open_kept = || Store::open(self.folder.as_ref()?).ok().map(Arc::new);
        let kept = options.block_number.and_then(|_| self.kept.get_or_init(open_kept).clone());
        let chain = RemoteChain::open(options, kept.unwrap_or_else(|| Store::temporary().into()))?;
        let fork = Fork { chain, url: url.to_owned(), codes: RwLock::default() };
        Ok(self.open.lock().entry(key).or_insert(fork.into()).clone())
    }

    /// Writes what has been fetched to the disk.
    pub(crate) fn sync(&self) -> Result<()> {
        Ok(self.kept.get().into_iter().flatten().try_for_each(|store| store.sync())?)
    }
}
