//! The node that a fork reads from, behind a cache in the store.

use std::sync::{Arc, OnceLock};

use alloy_eips::BlockId;
use alloy_primitives::{B256, U64};
use parking_lot::Mutex;
use pila_ethereum::SealedHeader;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    CALLS, ForkOptions, RemoteHeader,
    answers::{Quantity, Result, describe, describe_outcome, failed, malformed},
    reorgs::ForkPoint,
    shapes::{self, is_well_formed},
    state::Abilities,
};
use crate::{
    Client, ClientError,
    fork_cache::{Cache, Question},
    interrupt,
    jsonrpc::client::OnLag,
    shared::Shared,
};

pub(super) const BLOCK_BY_NUMBER: &str = "eth_getBlockByNumber";

pub(crate) struct Upstream {
    pub(super) source: Arc<Source>,
    /// The fork point that a ledger's remote keeps to. The node's own `Upstream` has none, and follows the source's.
    pub(super) pin: Option<ForkPoint>,
}

/// What the node's [`Upstream`] shares with its pinned copies.
pub(super) struct Source {
    pub client: Option<Client>,
    pub node: Arc<Shared>,
    pub cache: Cache<pila_ethereum::Error>,
    pub point: Mutex<ForkPoint>,
    /// The forked chain's id. It is not known for a fork that an earlier release made.
    pub chain_id: OnceLock<u64>,
    /// The user has given that id, so the upstream node is never asked for its own.
    pub is_id_given: bool,
    pub abilities: Abilities,
}

impl Upstream {
    pub(crate) fn new(client: Option<Client>, options: &ForkOptions, node: Arc<Shared>) -> Self {
        let source = Source {
            client,
            cache: Cache::new(node.store.clone(), !options.no_storage_caching),
            node,
            point: Mutex::default(),
            chain_id: options.chain_id.map_or_else(OnceLock::new, OnceLock::from),
            is_id_given: options.chain_id.is_some(),
            abilities: Abilities::default(),
        };
        Self { source: Arc::new(source), pin: None }
    }

    pub(crate) fn client(&self) -> Option<&Client> {
        self.source.client.as_ref()
    }

    pub(super) fn point(&self) -> ForkPoint {
        self.pin.unwrap_or_else(|| *self.source.point.lock())
    }

    /// The hash of the forked block, or of the block that has replaced it.
    pub(crate) fn forked_hash(&self) -> B256 {
        self.point().hash
    }

    pub(super) fn question(&self, text: &str) -> Question {
        Question::new(self.forked_hash(), text)
    }

    /// Runs requests with the clock of the client's own request paused.
    pub(super) fn with_client<T>(&self, ask: impl FnOnce(&Client) -> Result<T>) -> Result<T> {
        let client = self.client().ok_or_else(|| {
            failed("this is not in the cache; start the node with --fork-url to fetch it")
        })?;
        interrupt::check()?;
        interrupt::untimed(|| ask(client))
    }

    /// Asks with no cache, and no check of the answer's block.
    pub(super) fn ask<T: DeserializeOwned>(&self, method: &str, params: &Value) -> Result<T> {
        let describe = if CALLS.contains(&method) { describe_outcome } else { describe };
        self.with_client(|client| {
            client.call_parsed(method, params, OnLag::Retry).map_err(describe)
        })
    }

    /// The forked chain's id. If there are several URLs, those that answer must agree on it.
    pub(crate) fn chain_id(&self) -> Result<u64> {
        if let Some(&id) = self.source.chain_id.get() {
            return Ok(id);
        }
        let id = self.ask::<Quantity<U64>>("eth_chainId", &json!([]))?.0.to();
        self.check_urls_agree(id)?;
        Ok(*self.source.chain_id.get_or_init(|| id))
    }

    /// Asks about blocks up to the fork, with no cache.
    pub(crate) fn fetch<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        let answer: Value = self.ask(method, &params)?;
        self.check_is_of_forked_block(&answer)?;
        let is_whole = is_well_formed(method, &params, &answer);
        T::deserialize(answer).ok().filter(|_| is_whole).ok_or_else(|| malformed(method))
    }

    /// [`Self::fetch`], with the cache. A provider's backend that lags behind may give an empty or
    /// partial answer with no error, so one is kept only if `is_final` can tell that it is whole.
    pub(crate) fn fetch_cached<T: Serialize + DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        is_final: impl Fn(&T) -> bool,
    ) -> Result<Option<T>> {
        // An earlier release kept every answer. With no node to ask again, only an empty one is doubted.
        let is_usable = |answer: &T| {
            is_final(answer) || (self.client().is_none() && json!(answer) != json!([]))
        };
        let question = self.question(&format!("{method}{params}"));
        self.source.cache.get_or_fetch(question, || self.fetch(method, params.clone()), is_usable)
    }

    /// [`Self::fetch_cached`], for a question that always has an answer.
    pub(crate) fn required<T: Serialize + DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        is_final: impl Fn(&T) -> bool,
    ) -> Result<T> {
        self.fetch_cached(method, params, is_final)?
            .ok_or_else(|| failed(format_args!("its node gave no answer to {method}")))
    }

    /// Looks up something that may not exist. Some nodes answer that with an error in place of null.
    pub(super) fn look_up(&self, method: &str, params: &Value) -> Result<Value> {
        self.with_client(|client| match client.call_parsed(method, params, OnLag::Fail) {
            Err(error) if ClientError::is_lag(&error) => Ok(Value::Null),
            found => found.map_err(describe),
        })
    }

    /// Caches what `find` gives, unless it is null or its `number_field` shows that it came after the fork.
    fn before_fork(
        &self,
        question: &str,
        number_field: &str,
        find: impl Fn() -> Result<Value>,
    ) -> Result<Option<Value>> {
        let last = self.point().number;
        let fetch = || {
            let found = find()?;
            self.check_is_of_forked_block(&found)?;
            Ok(shapes::number(&found[number_field])
                .is_some_and(|it| it.to::<u64>() <= last)
                .then_some(found))
        };
        self.source.cache.get_or_fetch(self.question(question), fetch, |_| true)
    }

    /// What `eth_getTransactionByHash` or `eth_getTransactionReceipt` gives for a transaction from before the fork.
    pub(crate) fn transaction(&self, method: &str, hash: B256) -> Result<Option<Value>> {
        let params = json!([hash]);
        self.before_fork(&format!("{method}{params}"), "blockNumber", || {
            let found = self.look_up(method, &params)?;
            let own_hash = found.get("transactionHash").unwrap_or(&found["hash"]);
            let is_right = found.is_null() || B256::deserialize(own_hash).ok() == Some(hash);
            if is_right && is_well_formed(method, &params, &found) {
                Ok(found)
            } else {
                Err(malformed(method))
            }
        })
    }

    /// The fork's block or an earlier one, with its transactions if `is_whole`, or else with their hashes.
    pub(crate) fn block(&self, block: BlockId, is_whole: bool) -> Result<Option<Value>> {
        let (method, params) = block_request(block, is_whole);
        self.before_fork(&format!("{method}{params}"), "number", || {
            let found = if block.is_hash() {
                self.look_up(method, &params)?
            } else {
                self.ask(method, &params)?
            };
            if !found.is_null() {
                header_of(&found, block)?;
            }
            if is_well_formed(method, &params, &found) { Ok(found) } else { Err(malformed(method)) }
        })
    }

    /// Caches the block of a new fork point, which has been fetched already.
    pub(super) fn keep_forked_block(&self, block: &Value) -> Result<()> {
        let (method, params) = block_request(self.point().number.into(), false);
        self.source.cache.set(self.question(&format!("{method}{params}")), block)
    }

    /// `None` unless it is the fork's block or an earlier one.
    pub(crate) fn header(&self, block: BlockId) -> Result<Option<SealedHeader>> {
        Ok(self.remote_header(block)?.map(Into::into))
    }

    /// [`Self::header`], with the fields that Ethereum's headers lack.
    pub(crate) fn remote_header(&self, block: BlockId) -> Result<Option<RemoteHeader>> {
        self.block(block, false)?.map(|found| header_of(&found, block)).transpose()
    }
}

pub(super) fn block_request(block: BlockId, is_whole: bool) -> (&'static str, Value) {
    match block {
        BlockId::Hash(hash) => ("eth_getBlockByHash", json!([hash.block_hash, is_whole])),
        BlockId::Number(number) => (BLOCK_BY_NUMBER, json!([number, is_whole])),
    }
}

/// The header of a block, which must be the one that was asked for.
pub(super) fn header_of(block: &Value, asked: BlockId) -> Result<RemoteHeader> {
    let is_asked = |header: &RemoteHeader| {
        asked.as_u64().is_none_or(|number| number == header.number())
            && asked.as_block_hash().is_none_or(|hash| hash == header.hash)
    };
    let header = RemoteHeader::deserialize(block).ok().filter(is_asked);
    header.ok_or_else(|| malformed(block_request(asked, false).0))
}
