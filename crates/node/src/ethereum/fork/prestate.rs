//! The state before one of the forked chain's transactions, from its node's `prestateTracer`.
//!
//! That takes one request, where running the block's earlier transactions takes thousands. Many nodes also
//! trace blocks whose state they no longer serve.

use alloy_primitives::{Address, B256, U256};
use pila_ethereum::{Remote, genesis::GenesisFile};
use pila_evm::{AccountInfo, Code, Database, DatabaseError, InMemoryDatabase};
use serde_json::{Value, json};

use super::Upstream;

pub(super) struct Prestate<'a> {
    accounts: InMemoryDatabase,
    /// The trace has no hashes of blocks.
    upstream: &'a Upstream,
}

impl<'a> Prestate<'a> {
    /// `None` if the node has no such tracer, or cannot trace the transaction.
    pub(super) fn fetch(upstream: &'a Upstream, hash: B256) -> Option<Self> {
        let params = json!([hash, { "tracer": "prestateTracer" }]);
        let result: Value = upstream.look_up("debug_traceTransaction", &params).ok()?;
        let genesis = GenesisFile::from_prestate(&json!({ "result": result }).to_string()).ok()?;
        let accounts = genesis.alloc.0;
        let has_sender = accounts.accounts().next().is_some();
        has_sender.then_some(Self { accounts, upstream })
    }
}

impl Database for &Prestate<'_> {
    /// The trace lists an account that does not exist as an empty one, or not at all.
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        Ok((&self.accounts).account(address)?.filter(|info| !info.is_empty()))
    }

    fn code(&mut self, hash: B256) -> Result<Code, DatabaseError> {
        (&self.accounts).code(hash)
    }

    fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        (&self.accounts).storage(address, key)
    }

    fn has_storage(&mut self, address: Address) -> Result<bool, DatabaseError> {
        (&self.accounts).has_storage(address)
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError> {
        self.upstream.block_hash(number).map_err(|error| DatabaseError::new(error.to_string()))
    }
}
