//! The forked chain's accounts and slots.
//!
//! The forked block's state is asked for by the block's hash (EIP-1898), so no answer can come from another block
//! of that number, or from another chain that has taken the URL.

use std::sync::Arc;

use alloy_primitives::{Address, B256, Bytes, U64, U256, keccak256};
use parking_lot::Mutex;
use pila_ethereum::Remote;
use pila_evm::{AccountInfo, Code};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Upstream,
    answers::{self, Data, Quantity, Result, describe, failed},
    arbsys,
};
use crate::{
    Client, ClientError,
    fork_cache::{Question, put},
    jsonrpc::{METHOD_NOT_FOUND, client::OnLag},
};

/// The prefix of cached code. It is followed by the code's hash.
const CODES: &[u8] = b"uc";

/// What the upstream node has turned out to support; `None` until that is known.
#[derive(Default)]
pub(super) struct Abilities {
    /// A block's hash in place of its number.
    block_hashes: Mutex<Option<bool>>,
    /// `eth_getAccountInfo`, which gives in one call what otherwise takes three.
    account_info: Mutex<Option<bool>>,
}

#[derive(Deserialize)]
struct Account {
    nonce: Quantity<U64>,
    balance: Quantity<U256>,
    code: Data,
}

/// The nonce, the balance and the hash of the code.
type CachedAccount = (u64, U256, B256);

impl Abilities {
    /// `params` are an address and a block.
    fn account(
        &self,
        client: &Client,
        params: &Value,
        on_lag: OnLag,
    ) -> Result<Account, ClientError> {
        let is_known = *self.account_info.lock();
        if is_known != Some(false) {
            // An error for an unknown method may read like one for an unknown block.
            let on_lag = if is_known.is_some() { on_lag } else { OnLag::Fail };
            match client.call_parsed("eth_getAccountInfo", params, on_lag) {
                Err(ClientError::Answered(error)) if error.code == METHOD_NOT_FOUND => {}
                Err(error) if is_known.is_none() && error.is_refusal() => {}
                answer => return answer.inspect(|_| *self.account_info.lock() = Some(true)),
            }
        }
        let methods = ["eth_getTransactionCount", "eth_getBalance", "eth_getCode"];
        let [nonce, balance, code] = client.call_together(methods.map(|it| (it, params)), on_lag);
        let account = Account {
            nonce: client.parse(methods[0], &nonce?)?,
            balance: client.parse(methods[1], &balance?)?,
            code: client.parse(methods[2], &code?)?,
        };
        *self.account_info.lock() = Some(false);
        Ok(account)
    }
}

impl Upstream {
    /// Runs `read` with the parameter that names a block.
    fn read_state<T>(
        &self,
        block: u64,
        read: impl Fn(&Client, Value, OnLag) -> Result<T, ClientError>,
    ) -> Result<T> {
        let point = self.point();
        let takes_hashes = &self.source.abilities.block_hashes;
        let is_known = *takes_hashes.lock();
        self.with_client(|client| {
            let by_number =
                |on_lag| read(client, json!(U64::from(block)), on_lag).map_err(describe);
            let by_hash = |on_lag| {
                let answer = read(client, json!({ "blockHash": point.hash }), on_lag);
                answer.inspect(|_| *takes_hashes.lock() = Some(true))
            };
            if block != point.number {
                return by_number(OnLag::Retry);
            } else if is_known == Some(false) {
                return by_number(OnLag::Wait);
            }
            let refusal = match by_hash(OnLag::Fail) {
                Err(error) if error.is_refusal() => error,
                answer => return answer.map_err(describe),
            };
            self.check_not_replaced(client)?;
            if refusal.is_lag() {
                return by_hash(OnLag::Wait).or_else(|error| {
                    self.check_not_replaced(client)?;
                    Err(describe(error))
                });
            } else if is_known.is_some() {
                return Err(describe(refusal));
            }
            // The refusal may have been a passing one, so hashes are given up only after a second refusal.
            let answer = by_number(OnLag::Wait)?;
            by_hash(OnLag::Fail).or_else(|error| {
                if error.is_refusal() && !error.is_lag() {
                    takes_hashes.lock().get_or_insert(false);
                }
                Ok(answer)
            })
        })
    }

    fn cached_code(&self, hash: B256) -> Result<Option<pila_store::Bytes>> {
        Ok(self.source.node.store.latest().get(&[CODES, hash.as_slice()].concat())?)
    }

    /// Returns the code's hash. Code is stored even if answers are not, because an account that the fork has
    /// changed refers to its code by the hash.
    fn add_code(&self, code: pila_store::Bytes) -> Result<B256> {
        let hash = keccak256(&code);
        if !code.is_empty() && self.cached_code(hash)?.is_none() {
            put(&self.source.node.store, [CODES, hash.as_slice()].concat(), Some(code))?;
        }
        Ok(hash)
    }

    fn account_question(&self, address: Address, block: u64) -> Question {
        self.question(&format!("account {address:x} {block}"))
    }

    pub(crate) fn has_cached_account(&self, address: Address, block: u64) -> Result<bool> {
        let question = self.account_question(address, block);
        Ok(self.source.cache.get::<CachedAccount>(question)?.is_some())
    }

    fn fetch_account(&self, address: Address, block: u64) -> Result<CachedAccount> {
        let Account { nonce, balance, code } =
            self.read_state(block, |client, block, on_lag| {
                self.source.abilities.account(client, &json!([address, block]), on_lag)
            })?;
        Ok((nonce.0.to(), balance.0, self.add_code(code.0.into())?))
    }

    /// The answer to `eth_getBalance`, `eth_getTransactionCount` or `eth_getCode`, from that one call.
    pub(crate) fn account_field(
        &self,
        method: &str,
        address: Address,
        block: u64,
    ) -> Result<Value> {
        let read = |client: &Client, block, on_lag| {
            let params = json!([address, block]);
            Ok(match method {
                "eth_getCode" => json!(client.call_parsed::<Data>(method, &params, on_lag)?.0),
                _ => json!(client.call_parsed::<Quantity<U256>>(method, &params, on_lag)?.0),
            })
        };
        let question = self.question(&format!("{method} {address:x} {block}"));
        let fetch = || self.read_state(block, read).map(Some);
        Ok(self.source.cache.get_or_fetch(question, fetch, |_| true)?.unwrap_or_default())
    }

    /// Empty if the forked chain has no such code.
    pub(crate) fn code_by_hash(&self, hash: B256) -> Result<Bytes> {
        const METHOD: &str = "debug_codeByHash";
        if let Some(code) = self.cached_code(hash)? {
            return Ok(code.into());
        }
        let found: Option<Data> =
            self.ask(METHOD, &json!([hash, U64::from(self.point().number)]))?;
        let code = found.map(|code| code.0).unwrap_or_default();
        if !code.is_empty() && keccak256(&code) != hash {
            return Err(answers::malformed(METHOD));
        }
        self.add_code(code.clone().into())?;
        Ok(code)
    }

    fn arbsys(&self, block: u64) -> Result<AccountInfo> {
        let header = self.remote_header(block.into())?.ok_or_else(|| no_block(block))?;
        let code_hash = self.add_code(arbsys::code(&header).into())?;
        Ok(AccountInfo { code_hash, ..AccountInfo::default() })
    }
}

pub(super) fn no_block(number: u64) -> pila_ethereum::Error {
    failed(format_args!("it has no block {number}"))
}

impl Remote for Upstream {
    fn account(&self, address: Address, block: u64) -> Result<Option<AccountInfo>> {
        if address == arbsys::ADDRESS && self.point().is_arbitrum {
            return self.arbsys(block).map(Some);
        }
        let question = self.account_question(address, block);
        let fetch = || self.fetch_account(address, block).map(Some);
        let found = self.source.cache.get_or_fetch(question, fetch, |_| true)?;
        let info =
            found.map(|(nonce, balance, code_hash)| AccountInfo { nonce, balance, code_hash });
        Ok(info.filter(|info| !info.is_empty()))
    }

    fn code(&self, hash: B256) -> Result<Code> {
        let stored = self.cached_code(hash)?;
        stored.map(Code::new).ok_or_else(|| failed("its cache lacks a contract's code"))
    }

    fn storage(&self, address: Address, key: U256, block: u64) -> Result<U256> {
        const METHOD: &str = "eth_getStorageAt";
        let key = B256::from(key);
        let read = |client: &Client, block, on_lag| {
            client.call_parsed::<Quantity<U256>>(METHOD, &json!([address, key, block]), on_lag)
        };
        let question = self.question(&format!(r#"{METHOD}["{address:#x}","{key}","{block:#x}"]"#));
        let fetch = || Ok(Some(self.read_state(block, read)?.0));
        // A node that lacks the state at a block answers with an error, so a zero is final too.
        let found = self.source.cache.get_or_fetch(question, fetch, |_| true)?;
        found.ok_or_else(|| answers::malformed(METHOD))
    }

    fn block_hash(&self, number: u64) -> Result<B256> {
        self.header(number.into())?.map(|header| header.hash()).ok_or_else(|| no_block(number))
    }

    fn pinned(&self) -> Option<Arc<dyn Remote>> {
        Some(Arc::new(Self { source: self.source.clone(), pin: Some(self.point()) }))
    }
}
