//! Requests about blocks up to the fork, which only the upstream node can answer.

use std::io::Write;

use alloy_eips::BlockId;
use alloy_primitives::{B256, Bytes, KECCAK256_EMPTY, U64};
use pila_ethereum::{Error, Ledger, Remote};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    Hash, Request, Word, find_header, fork_fees, fork_otterscan, lookup::number_of_tag,
    transaction_index,
};
use crate::{
    ethereum::{
        EthereumNode,
        fork::{self, CALLS, Upstream},
        genesis::GenesisConfig,
        mempool::stored,
    },
    jsonrpc::{Handler, METHOD_NOT_FOUND, Output, Result, development_name},
};

const TRANSACTION_BY_HASH: &str = "eth_getTransactionByHash";

/// What a method is about.
enum Subject {
    /// The block that the first parameter names, as a whole.
    Block,
    /// Something in the block that this parameter names.
    InBlock(usize),
    Transaction,
    /// The balance, the nonce or the code of an account.
    AccountField,
    Slot,
    Code,
    Call,
    FeeHistory,
}

/// Every form that an answer may have.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Answer {
    Object(Map<String, Value>),
    List(Vec<Value>),
    Bytes(Bytes),
    Count(U64),
}

impl Answer {
    /// A backend that does not have a block yet may answer as if the block were empty.
    fn is_final(&self) -> bool {
        match self {
            Self::Object(fields) => !fields.is_empty(),
            Self::List(items) => !items.is_empty(),
            Self::Bytes(bytes) => !bytes.is_empty(),
            Self::Count(count) => !count.is_zero(),
        }
    }
}

fn subject(method: &str, request: &Request<'_>) -> Option<Subject> {
    Some(match method {
        "eth_getBlockByNumber" | "eth_getBlockByHash" | "erigon_getHeaderByNumber" => {
            Subject::Block
        }
        // The transactions before the index are the upstream node's to run.
        "debug_traceCall" if matches!(transaction_index(request), Ok(Some(_))) => {
            Subject::InBlock(1)
        }
        "eth_getBlockReceipts"
        | "eth_getBlockTransactionCountByNumber"
        | "eth_getBlockTransactionCountByHash"
        | "eth_getTransactionByBlockNumberAndIndex"
        | "eth_getTransactionByBlockHashAndIndex"
        | "eth_getRawTransactionByBlockNumberAndIndex"
        | "eth_getRawTransactionByBlockHashAndIndex"
        | "eth_getUncleCountByBlockNumber"
        | "eth_getUncleCountByBlockHash"
        | "eth_getUncleByBlockNumberAndIndex"
        | "eth_getUncleByBlockHashAndIndex"
        | "eth_getBlockAccessList"
        | "debug_getRawBlockAccessList"
        | "debug_getRawHeader"
        | "debug_getRawBlock"
        | "debug_getRawReceipts"
        | "debug_traceBlockByNumber"
        | "debug_traceBlockByHash"
        | "ots_getBlockDetails"
        | "ots_getBlockDetailsByHash"
        | "ots_getBlockTransactions"
        | "trace_block"
        | "trace_replayBlockTransactions" => Subject::InBlock(0),
        "eth_getAccount" => Subject::InBlock(1),
        "eth_getProof" => Subject::InBlock(2),
        TRANSACTION_BY_HASH
        | "eth_getTransactionReceipt"
        | "eth_getRawTransactionByHash"
        | "debug_getRawTransaction"
        | "debug_traceTransaction"
        | "trace_transaction"
        | "trace_replayTransaction"
        | "trace_get"
        | "ots_traceTransaction"
        | "ots_getInternalOperations"
        | "ots_getTransactionError"
        | "pila_getReplay" => Subject::Transaction,
        "eth_getBalance" | "eth_getTransactionCount" | "eth_getCode" => Subject::AccountField,
        "eth_getStorageAt" => Subject::Slot,
        "debug_codeByHash" => Subject::Code,
        "eth_feeHistory" => Subject::FeeHistory,
        _ if CALLS.contains(&method) => Subject::Call,
        _ => return None,
    })
}

/// Answers a request to a fork: with the upstream node's answer, or else by the method's `handler`.
pub(super) fn run(
    upstream: &Upstream,
    method: &str,
    handler: &Handler<EthereumNode>,
    request: &Request<'_>,
    out: &mut Output,
) -> Result<()> {
    let attempt = |out: &mut Output| match answer(upstream, method, request)? {
        Some(result) => Ok(out.write_all(result.to_string().as_bytes())?),
        None => handler.run(request, out),
    };
    let (start, forked_hash) = (out.len(), upstream.forked_hash());
    // A development method may commit a change and only then fail, in mining the mempool.
    let version =
        || development_name(method).map(|_| request.node.chain.latest()?.version()).transpose();
    let version_before = version()?;
    let mut result = attempt(out);
    // A request fails if the forked block is replaced while it runs, so that it never mixes two blocks' states.
    if result.is_err() && upstream.forked_hash() != forked_hash && version()? == version_before {
        out.truncate(start)?;
        result = attempt(out);
    }
    // What a fork fetched for this reply must outlast the process too.
    request.node.shared.store.sync()?;
    result
}

/// The upstream node's answer, or `None` if the request is this node's to answer.
fn answer(upstream: &Upstream, method: &str, request: &Request<'_>) -> Result<Option<Value>> {
    let Some(subject) = subject(method, request) else { return Ok(None) };
    let ledger = request.node.ledger()?;
    let Some(forked_at) = ledger.spec().forked_at else { return Ok(None) };
    let forward = Forward { method, request, upstream, ledger, forked_at };
    match subject {
        Subject::Block => forward.block(),
        Subject::InBlock(at) => forward.in_block(at),
        Subject::Transaction => forward.transaction(),
        Subject::AccountField => forward.account_field(),
        Subject::Slot => forward.slot(),
        Subject::Code => forward.code(),
        Subject::Call => forward.call(),
        Subject::FeeHistory => fork_fees::history(request, upstream, forked_at),
    }
}

struct Forward<'a> {
    method: &'a str,
    request: &'a Request<'a>,
    upstream: &'a Upstream,
    ledger: Ledger,
    forked_at: u64,
}

impl Forward<'_> {
    /// The number of the block that a parameter names, if that is the forked block or an earlier one.
    fn remote_number(&self, at: usize) -> Result<Option<u64>> {
        let number = match self.request.block(at)? {
            block if block.is_pending() => None,
            BlockId::Number(tag) => Some(number_of_tag(&self.ledger, tag)?),
            block => find_header(self.request.node, &self.ledger, block)?.map(|it| it.number),
        };
        Ok(number.filter(|&number| number <= self.forked_at))
    }

    /// [`Self::remote_number`], but not the forked block, on whose state the fork has funded its accounts.
    fn number_before_fork(&self, at: usize) -> Result<Option<u64>> {
        Ok(self.remote_number(at)?.filter(|&number| number < self.forked_at))
    }

    /// The request's parameters, with a number in place of a block's tag, which the upstream node would take for its own.
    fn params_with_number(&self, at: usize, number: u64) -> Result<Value> {
        let mut params = self.request.values()?;
        if !self.request.block(at)?.is_hash() {
            params.resize(params.len().max(at + 1), Value::Null);
            params[at] = json!(U64::from(number));
        }
        Ok(params.into())
    }

    fn pass_on(&self, params: Value) -> Result<Value> {
        // Traces are too large to keep.
        Ok(if self.method.contains("trace") {
            self.upstream.fetch(self.method, params)?
        } else {
            json!(self.upstream.fetch_cached(self.method, params, Answer::is_final)?)
        })
    }

    fn block(&self) -> Result<Option<Value>> {
        let block = match self.request.required_block(0)? {
            BlockId::Hash(hash) => match self.ledger.number_of(hash.block_hash)? {
                Some(number) if number > self.forked_at => None,
                // The forked block is cached by its number.
                _ if hash.block_hash == self.upstream.forked_hash() => Some(self.forked_at.into()),
                _ => Some(hash.block_hash.into()),
            },
            BlockId::Number(_) => self.remote_number(0)?.map(BlockId::from),
        };
        let Some(block) = block else { return Ok(None) };
        let is_whole = self.request.optional(1)?.unwrap_or(false);
        Ok(Some(self.upstream.block(block, is_whole)?.unwrap_or_default()))
    }

    fn in_block(&self, at: usize) -> Result<Option<Value>> {
        let number = match self.method {
            "eth_getAccount" => self.number_before_fork(at)?,
            _ => self.remote_number(at)?,
        };
        let Some(number) = number else { return Ok(None) };
        Ok(Some(match self.method {
            "ots_getBlockDetails" | "ots_getBlockDetailsByHash" => {
                fork_otterscan::block_details(self.upstream, number)?
            }
            "ots_getBlockTransactions" => {
                fork_otterscan::block_transactions(self.upstream, number, self.request)?
            }
            _ => self.pass_on(self.params_with_number(at, number)?)?,
        }))
    }

    fn transaction(&self) -> Result<Option<Value>> {
        let Hash(hash) = self.request.required(0)?;
        if self.ledger.place_of(hash)?.is_some() || stored::find(&self.ledger, hash)?.is_some() {
            return Ok(None);
        }
        Ok(match self.method {
            TRANSACTION_BY_HASH | "eth_getTransactionReceipt" => {
                self.upstream.transaction(self.method, hash)?
            }
            "pila_getReplay" => {
                fork::record_replay(self.upstream, &self.ledger, hash)?.map(|it| json!(it))
            }
            _ if self.upstream.transaction(TRANSACTION_BY_HASH, hash)?.is_none() => None,
            method if method.starts_with("ots_") => {
                Some(fork_otterscan::transaction(self.upstream, method, hash)?)
            }
            _ => Some(self.pass_on(self.request.values()?.into())?),
        })
    }

    /// One call gives the field, where this node would fetch the block's header and the whole account.
    fn account_field(&self) -> Result<Option<Value>> {
        let address = self.request.required(0)?;
        Ok(match self.number_before_fork(1)? {
            Some(number) if !self.upstream.has_cached_account(address, number)? => {
                Some(self.upstream.account_field(self.method, address, number)?)
            }
            _ => None,
        })
    }

    fn slot(&self) -> Result<Option<Value>> {
        let Some(number) = self.number_before_fork(2)? else { return Ok(None) };
        let key: Word = self.request.required(1)?;
        let value = self.upstream.storage(self.request.required(0)?, key.value, number)?;
        Ok(Some(json!(B256::from(value))))
    }

    fn code(&self) -> Result<Option<Value>> {
        let Hash(hash) = self.request.required(0)?;
        if hash == KECCAK256_EMPTY || self.ledger.has_code(hash)? {
            return Ok(None);
        }
        Ok(Some(json!(self.upstream.code_by_hash(hash)?)))
    }

    /// The upstream node runs a call in one request, and with its chain's own precompiles and fees. This node runs
    /// one with overrides, which not every node heeds, and one that the upstream node cannot be asked.
    fn call(&self) -> Result<Option<Value>> {
        let Some(number) = self.number_before_fork(1)? else { return Ok(None) };
        let has_overrides = self.request.values()?.iter().skip(2).any(|param| !param.is_null());
        if has_overrides || !GenesisConfig::has_forked_rules(&self.ledger)? {
            return Ok(None);
        }
        let params = self.params_with_number(1, number)?;
        // A node that lacks the state at a block answers with an error, so an empty output is final too.
        match self.upstream.required::<Answer>(self.method, params, |_| true) {
            Err(Error::RemoteAnswered { code: METHOD_NOT_FOUND, .. }) => Ok(None),
            Err(Error::Remote(_)) if self.upstream.client().is_none() => Ok(None),
            answer => Ok(Some(json!(answer?))),
        }
    }
}
