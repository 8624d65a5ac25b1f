//! The node that an N3 fork reads from, behind a cache in the store.
//!
//! State is asked for by the forked block's state root, so no answer can come from another block. A single
//! key is read with `findstates` too: `getstate` reports a missing key as an error, which each kind of node
//! words differently, and which could not be told from a failure.

use std::{fmt::Display, sync::Arc};

use alloy_primitives::B256;
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo::{
    Encoding, Error,
    n3::{
        Block, Page, Remote, Standard,
        rpc::views::{address, base64},
    },
};
use pila_neo_format::{Hash160, Hash256};
use pila_store::{Bytes, Store};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, de::DeserializeOwned};
use serde_json::{Value, json, value::RawValue};

use super::NeoForkOptions;
use crate::{
    Client, ClientError,
    fork_cache::{Cache, FetchError, Question},
    interrupt,
    jsonrpc::{METHOD_NOT_FOUND, client::OnLag},
};

type Result<T, E = Error> = std::result::Result<T, E>;

/// The most keys that nodes give in one reply, by default.
const PAGE_LENGTH: usize = 100;

/// NEP-23's codes for an unknown block and an unknown transaction, and the one that older nodes have for both.
const UNKNOWN_CODES: [i64; 3] = [-101, -103, -100];

/// NEP-23's codes for an unknown contract, an unknown state root, and a state that is not kept. A node that has
/// pruned a state no longer finds the contracts in it.
const PRUNED_CODES: [i64; 3] = [-102, -106, -606];

/// The forked chain, with its state as of one block.
#[derive(Clone)]
pub(crate) struct Upstream {
    client: Option<Arc<Client>>,
    cache: Arc<Cache<Error>>,
    /// The forked block's hash, under which all answers are cached.
    block_hash: Hash256,
    pub(super) state_root: Hash256,
}

struct Base64(Vec<u8>);

impl Serialize for Base64 {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&base64(&self.0))
    }
}

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(from)?).map(Self).map_err(de::Error::custom)
    }
}

/// A reply to `findstates`.
#[derive(Serialize, Deserialize)]
struct Found {
    truncated: bool,
    results: Vec<KeyValue>,
}

#[derive(Serialize, Deserialize)]
struct KeyValue {
    key: Base64,
    value: Base64,
}

impl Found {
    /// Whether the keys have the prefix and ascend from `after`. Paging could otherwise go on for ever.
    fn is_sound(&self, prefix: &[u8], after: Option<&[u8]>) -> bool {
        let keys = || self.results.iter().map(|entry| &entry.key.0[..]);
        !(self.truncated && self.results.is_empty())
            && keys().all(|key| key.starts_with(prefix))
            && after.into_iter().chain(keys()).is_sorted_by(|left, right| left < right)
    }
}

/// A reply to `getnep17balances` or `getnep11balances`.
#[derive(Default, Serialize, Deserialize)]
struct Balances {
    balance: Vec<Balance>,
}

#[derive(Serialize, Deserialize)]
struct Balance {
    assethash: Hash160,
    #[serde(default)]
    lastupdatedblock: u32,
    tokens: Option<Vec<Token>>,
}

#[derive(Serialize, Deserialize)]
struct Token {
    tokenid: alloy_primitives::Bytes,
    lastupdatedblock: u32,
}

impl FetchError for Error {
    fn unreadable(cause: impl Display) -> Self {
        Self::Remote(cause.to_string())
    }

    fn is_interruption(&self) -> bool {
        *self == Self::Stopped
    }
}

fn malformed(method: &str) -> Error {
    Error::unreadable(ClientError::Malformed(method.to_owned()))
}

fn describe(method: &str, error: ClientError) -> Error {
    if interrupt::check_client().is_err() {
        return Error::Stopped;
    }
    let ClientError::Answered(error) = error else { return Error::unreadable(error) };
    let hint = match (method, error.code) {
        ("getversion", METHOD_NOT_FOUND) => " (it is no N3 node)",
        (_, METHOD_NOT_FOUND) if method.contains("state") => {
            " (a fork needs neo-go, or the C# node with its StateService plugin and FullState)"
        }
        (_, code) if method.contains("state") && PRUNED_CODES.contains(&code) => {
            " (it seems to keep no state this old)"
        }
        _ => "",
    };
    Error::unreadable(format_args!("{method} gave error {}: {}{hint}", error.code, error.message))
}

/// Asks with no cache.
pub(super) fn ask<T: DeserializeOwned>(client: &Client, method: &str, params: &Value) -> Result<T> {
    client.call_parsed(method, params, OnLag::Retry).map_err(|error| describe(method, error))
}

impl Upstream {
    pub(super) fn new(
        options: NeoForkOptions,
        store: Arc<Store>,
        block_hash: Hash256,
        state_root: Hash256,
    ) -> Self {
        let cache = Arc::new(Cache::new(store, !options.no_storage_caching));
        Self { client: options.upstream.map(Arc::new), cache, block_hash, state_root }
    }

    /// The same chain, with its state after the block at this height.
    pub(super) fn at(&self, height: u32) -> Result<Self> {
        #[derive(Serialize, Deserialize)]
        struct StateRoot {
            roothash: Hash256,
        }
        let state_root = self.request::<StateRoot>("getstateroot", json!([height]))?.roothash;
        Ok(Self { state_root, ..self.clone() })
    }

    /// Makes a request whose answer never changes, unless that is cached.
    pub(super) fn request<T: Serialize + DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
    ) -> Result<T> {
        self.cached(method, params, |client, params| ask(client, method, params))
    }

    /// The cached answer to a request, or else what `fetch` makes of that request.
    fn cached<T: Serialize + DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        fetch: impl Fn(&Client, &Value) -> Result<T>,
    ) -> Result<T> {
        let fetch = || {
            let client = self.client.as_ref().ok_or_else(|| {
                Error::unreadable("this is not in the cache; give --neo-fork-url to fetch it")
            })?;
            interrupt::check().map_err(|_| Error::Stopped)?;
            fetch(client, &params).map(Some)
        };
        let question = Question::new(B256::from(self.block_hash.0), &format!("{method}{params}"));
        self.cache.get_or_fetch(question, fetch, |_| true)?.ok_or_else(|| malformed(method))
    }

    /// [`Self::cached`], for a block or a transaction that may not exist.
    fn look_up<T: Serialize + DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
    ) -> Result<Option<T>> {
        self.cached(method, params, |client, params| {
            match client.call_parsed(method, params, OnLag::Fail) {
                Err(ClientError::Answered(error))
                    if UNKNOWN_CODES.contains(&error.code)
                        && error.message.to_lowercase().starts_with("unknown") =>
                {
                    Ok(None)
                }
                found => found.map(Some).map_err(|error| describe(method, error)),
            }
        })
    }

    fn find_states(
        &self,
        contract: Hash160,
        prefix: &[u8],
        after: Option<&[u8]>,
        count: usize,
    ) -> Result<Page> {
        const METHOD: &str = "findstates";
        let start = base64(after.unwrap_or_default());
        let params = json!([self.state_root, contract, base64(prefix), start, count]);
        let found = self.cached(METHOD, params, |client, params| {
            let found: Found = ask(client, METHOD, params)?;
            if found.is_sound(prefix, after) { Ok(found) } else { Err(malformed(METHOD)) }
        })?;
        let entries = found.results.into_iter().map(|it| (it.key.0, it.value.0.into()));
        Ok(Page { entries: entries.collect(), is_truncated: found.truncated })
    }

    /// The assets and tokens that an account holds on the forked chain, each with the last block that moved it.
    /// Nodes tell only of their latest block, and one with no token tracker tells nothing.
    pub(crate) fn holdings(
        &self,
        standard: Standard,
        account: Hash160,
    ) -> Result<Vec<(Hash160, Vec<u8>, u32)>> {
        let method = match standard {
            Standard::Nep17 => "getnep17balances",
            Standard::Nep11 => "getnep11balances",
        };
        let balances: Balances =
            self.cached(method, json!([address(account)]), |client, params| {
                match client.call_parsed(method, params, OnLag::Retry) {
                    Err(ClientError::Answered(error)) if error.code == METHOD_NOT_FOUND => {
                        Ok(Balances::default())
                    }
                    balances => balances.map_err(|error| describe(method, error)),
                }
            })?;
        let mut holdings = Vec::new();
        for Balance { assethash, lastupdatedblock, tokens } in balances.balance {
            match tokens {
                None => holdings.push((assethash, Vec::new(), lastupdatedblock)),
                Some(tokens) => holdings.extend(
                    tokens
                        .into_iter()
                        .map(|it| (assethash, it.tokenid.to_vec(), it.lastupdatedblock)),
                ),
            }
        }
        Ok(holdings)
    }
}

impl Remote for Upstream {
    fn stored(&self, contract: Hash160, key: &[u8]) -> Result<Option<Bytes>> {
        // A key comes before all longer keys that start with it.
        let first = self.find_states(contract, key, None, 1)?.entries.into_iter().next();
        Ok(first.filter(|(found, _)| found == key).map(|(_, value)| value))
    }

    fn find(&self, contract: Hash160, prefix: &[u8], after: Option<&[u8]>) -> Result<Page> {
        self.find_states(contract, prefix, after, PAGE_LENGTH)
    }

    fn block(&self, index: u32) -> Result<Block> {
        const METHOD: &str = "getblock";
        let decode = |Base64(bytes): &Base64| {
            let block = Block::from_bytes(bytes).ok().filter(|block| block.header.index == index);
            block.ok_or_else(|| malformed(METHOD))
        };
        decode(&self.cached(METHOD, json!([index]), |client, params| {
            let bytes = ask(client, METHOD, params)?;
            decode(&bytes).map(|_| bytes)
        })?)
    }

    fn block_index(&self, hash: Hash256) -> Result<Option<u32>> {
        #[derive(Serialize, Deserialize)]
        struct Header {
            index: u32,
        }
        Ok(self.look_up::<Header>("getblockheader", json!([hash, true]))?.map(|it| it.index))
    }

    fn transaction_height(&self, hash: Hash256) -> Result<Option<u32>> {
        self.look_up("gettransactionheight", json!([hash]))
    }

    fn executions(&self, hash: Hash256) -> Result<Bytes> {
        #[derive(Serialize, Deserialize)]
        struct Log {
            executions: Vec<Box<RawValue>>,
        }
        let log: Log = self.request("getapplicationlog", json!([hash]))?;
        Ok(serde_json::to_vec(&log.executions).map_err(Error::unreadable)?.into())
    }
}
