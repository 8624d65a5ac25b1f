//! The node that a fork reads from, behind a cache in the store.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use alloy_eips::BlockId;
use alloy_primitives::{Address, B256, Bytes, U64, U256, keccak256};
use parking_lot::Mutex;
use pila_ethereum::{Error, Remote, SealedHeader};
use pila_evm::{AccountInfo, Code};
use pila_store::Store;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::RemoteHeader;
use crate::{Client, ClientError, interrupt};

type Result<T> = std::result::Result<T, Error>;

/// The prefix of cached answers. It is followed by a hash of the fork's block and the question.
const ANSWERS: &[u8] = b"ua";
/// The prefix of cached code. It is followed by the code's hash.
const CODES: &[u8] = b"uc";

/// After a pause this long, another node may be behind the URL. None restarts faster.
const PAUSE: Duration = Duration::from_millis(2);

/// How long a stored fork waits for its upstream node as it starts. It runs without one too.
const START_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Upstream {
    client: Option<Client>,
    store: Arc<Store>,
    fork_point: Mutex<ForkPoint>,
    /// When the upstream node last answered; `None` after a failure.
    last_answer: Mutex<Option<Instant>>,
}

/// The block that the fork starts from.
#[derive(Clone, Copy, Default)]
pub(crate) struct ForkPoint {
    pub number: u64,
    pub hash: B256,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Remote(format!("the forked chain could not be read: {cause}"))
}

/// The upstream node's own words are never passed on, as they may repeat the URL's key.
fn describe(method: &str, error: ClientError) -> Error {
    let ClientError::Answered(error) = error else { return failed(error) };
    let text = error.message.to_lowercase();
    let hint =
        if ["trie node", "prune", "archive", "historical"].iter().any(|word| text.contains(word)) {
            "; it seems to keep no state this old"
        } else {
            ""
        };
    failed(format_args!("its node answered {method} with error {}{hint}", error.code))
}

fn parse<T: DeserializeOwned>(method: &str, answer: Value) -> Result<T> {
    T::deserialize(answer)
        .map_err(|_| failed(format_args!("its node's answer to {method} is malformed")))
}

fn joined<T>(thread: thread::ScopedJoinHandle<'_, Result<T>>) -> Result<T> {
    thread.join().unwrap_or_else(|_| Err(failed("the request broke off")))
}

impl Upstream {
    pub(crate) fn new(client: Option<Client>, store: Arc<Store>) -> Self {
        Self { client, store, fork_point: Mutex::default(), last_answer: Mutex::default() }
    }

    pub(crate) fn client(&self) -> Option<&Client> {
        self.client.as_ref()
    }

    /// Returns the previous one.
    pub(crate) fn set_fork_point(&self, fork_point: ForkPoint) -> ForkPoint {
        std::mem::replace(&mut self.fork_point.lock(), fork_point)
    }

    /// Asks with no cache and no check of the chain.
    pub(crate) fn ask<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        let client = self.client.as_ref().ok_or_else(|| {
            failed("this is not in the cache; start the node with --fork-url to fetch it")
        })?;
        parse(method, client.request(method, params).map_err(|error| describe(method, error))?)
    }

    /// Asks with no cache, and makes sure that the answer is of the chain that was forked.
    pub(crate) fn fetch<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        self.confirmed(|| self.ask(method, params))
    }

    /// Another node may have taken the URL after any pause or failure. The fork's block is then
    /// asked for again: beside the question, so that it adds no wait.
    fn confirmed<T>(&self, ask: impl FnOnce() -> Result<T>) -> Result<T> {
        let ForkPoint { number, hash } = *self.fork_point.lock();
        let confirm = || {
            if self.latest_or(Some(number))?.hash == hash {
                return Ok(());
            }
            Err(failed(format_args!("--fork-url names a chain with another block {number}")))
        };
        let retried = || self.client.as_ref().map(Client::retried);
        let retried_before = retried();
        let has_paused = self.last_answer.lock().is_none_or(|time| time.elapsed() > PAUSE);
        interrupt::check()?;
        let answer = interrupt::untimed(|| {
            thread::scope(|scope| {
                let confirmation = has_paused.then(|| scope.spawn(confirm));
                let answer = ask();
                confirmation.map_or(Ok(()), joined)?;
                if answer.is_ok() && retried() != retried_before {
                    confirm()?;
                }
                answer
            })
        });
        *self.last_answer.lock() = answer.is_ok().then(Instant::now);
        answer
    }

    /// The header to fork from.
    pub(crate) fn latest_or(&self, number: Option<u64>) -> Result<RemoteHeader> {
        let block = number.map_or(json!("latest"), |number| json!(U64::from(number)));
        let header: Option<RemoteHeader> =
            self.ask("eth_getBlockByNumber", json!([block, false]))?;
        let missing = || failed(format_args!("it has no block {}", number.unwrap_or_default()));
        header.ok_or_else(missing)
    }

    /// How the upstream node's chain differs from the one that was forked, which had this id.
    /// `None` if it is the same, or if the node cannot be asked now.
    pub(crate) fn mismatch(&self, chain_id: Option<u64>) -> Option<String> {
        let client = self.client.as_ref()?.without_retries(START_TIMEOUT).ok()?;
        if let Some(expected) = chain_id {
            let found = U64::deserialize(client.request("eth_chainId", json!([])).ok()?).ok()?;
            if found.to::<u64>() != expected {
                return Some(format!("it has the chain id {found}, not {expected}"));
            }
        }
        let ForkPoint { number, hash } = *self.fork_point.lock();
        let header = |block: Value| {
            let found = client.request("eth_getBlockByNumber", json!([block, false])).ok()?;
            Option::<RemoteHeader>::deserialize(found).ok()
        };
        if let Some(header) = header(json!(U64::from(number)))? {
            return (header.hash != hash).then(|| format!("it has another block {number}"));
        }
        // A backend of the same chain may lag a little behind the fork's block.
        let head = SealedHeader::from(header(json!("latest"))??).number;
        (head < number - number / 10)
            .then(|| format!("it ends at block {head}, long before {number}"))
    }

    /// Keeps what `fetch` finds under a question. What it does not find is asked for again.
    fn cached<T: Serialize + DeserializeOwned>(
        &self,
        question: &str,
        fetch: impl FnOnce() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        self.cached_if(question, fetch, |_| true)
    }

    /// [`Self::cached`], but an answer is kept, and taken from the cache, only if it `is_final`.
    fn cached_if<T: Serialize + DeserializeOwned>(
        &self,
        question: &str,
        fetch: impl FnOnce() -> Result<Option<T>>,
        is_final: impl Fn(&T) -> bool,
    ) -> Result<Option<T>> {
        let hash =
            keccak256([self.fork_point.lock().hash.as_slice(), question.as_bytes()].concat());
        let key = [ANSWERS, hash.as_slice()].concat();
        if let Some(stored) = self.store.latest().get(&key)? {
            let answer =
                serde_json::from_slice(&stored).map_err(|_| failed("its cache is unreadable"))?;
            // An earlier release kept every answer. With no node to ask again, only an empty one is doubted.
            if is_final(&answer) || (self.client.is_none() && stored != b"[]"[..]) {
                return Ok(Some(answer));
            }
        }
        let answer = fetch()?;
        if let Some(answer) = answer.as_ref().filter(|answer| is_final(answer)) {
            self.keep(key, serde_json::to_vec(answer).map_err(failed)?)?;
        }
        Ok(answer)
    }

    fn keep(&self, key: Vec<u8>, value: Vec<u8>) -> Result<()> {
        let mut view = self.store.latest();
        view.set(key, value);
        Ok(self.store.commit(view)?)
    }

    /// Asks about blocks up to the fork. A provider's backend that lags behind may give an empty or
    /// partial answer with no error, so one is kept only if `is_final` can tell that it is whole.
    pub(crate) fn fetch_cached<T: Serialize + DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        is_final: impl Fn(&T) -> bool,
    ) -> Result<Option<T>> {
        self.cached_if(&format!("{method}{params}"), || self.fetch(method, params), is_final)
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

    /// A block or a transaction, unless its `number_field` shows that it came after the fork.
    pub(crate) fn before_fork(
        &self,
        method: &str,
        params: Value,
        number_field: &str,
    ) -> Result<Option<Value>> {
        let last = self.fork_point.lock().number;
        self.cached(&format!("{method}{params}"), || {
            let found: Value = self.fetch(method, params)?;
            let number = U64::deserialize(&found[number_field]).ok();
            Ok(number.is_some_and(|number| number.to::<u64>() <= last).then_some(found))
        })
    }

    /// `None` unless it is the fork's block or an earlier one.
    pub(crate) fn header(&self, block: BlockId) -> Result<Option<SealedHeader>> {
        Ok(self.remote_header(block)?.map(Into::into))
    }

    /// [`Self::header`], with the fields that Ethereum's headers lack.
    pub(crate) fn remote_header(&self, block: BlockId) -> Result<Option<RemoteHeader>> {
        let (method, params) = match block {
            BlockId::Hash(hash) => ("eth_getBlockByHash", json!([hash.block_hash, false])),
            BlockId::Number(number) => ("eth_getBlockByNumber", json!([number, false])),
        };
        let found = self.before_fork(method, params, "number")?;
        found.map(|block| parse(method, block)).transpose()
    }

    fn fetch_account(&self, address: Address, block: u64) -> Result<(u64, U256, B256)> {
        let params = || json!([address, U64::from(block)]);
        let (nonce, balance, code): (U64, _, Bytes) = self.confirmed(|| {
            thread::scope(|scope| {
                let nonce = scope.spawn(|| self.ask("eth_getTransactionCount", params()));
                let balance = scope.spawn(|| self.ask("eth_getBalance", params()));
                let code = self.ask("eth_getCode", params());
                Ok((joined(nonce)?, joined(balance)?, code?))
            })
        })?;
        let hash = keccak256(&code);
        self.keep([CODES, hash.as_slice()].concat(), code.into())?;
        Ok((nonce.to(), balance, hash))
    }
}

impl Remote for Upstream {
    fn account(&self, address: Address, block: u64) -> Result<Option<AccountInfo>> {
        let fetch = || self.fetch_account(address, block).map(Some);
        let found = self.cached(&format!("account {address:x} {block}"), fetch)?;
        let info =
            found.map(|(nonce, balance, code_hash)| AccountInfo { nonce, balance, code_hash });
        Ok(info.filter(|info| !info.is_empty()))
    }

    fn code(&self, hash: B256) -> Result<Code> {
        let stored = self.store.latest().get(&[CODES, hash.as_slice()].concat())?;
        stored.map(Code::new).ok_or_else(|| failed("its cache lacks a contract's code"))
    }

    fn storage(&self, address: Address, key: U256, block: u64) -> Result<U256> {
        // A node that lacks the state at a block answers with an error, so a zero is final too.
        let params = json!([address, B256::from(key), U64::from(block)]);
        self.required("eth_getStorageAt", params, |_| true)
    }

    fn block_hash(&self, number: u64) -> Result<B256> {
        let header = self.header(number.into())?;
        header
            .map(|header| header.hash())
            .ok_or_else(|| failed(format_args!("it has no block {number}")))
    }
}
