//! Parity's `trace_` methods.

use std::io::{BufWriter, Write};

use alloy_eips::BlockNumberOrTag;
use alloy_primitives::{Address, B256, Bytes, U64, map::AddressSet};
use alloy_rpc_types_eth::TransactionRequest;
use pila_ethereum::{
    Header, State, evm_transaction,
    tracers::{FlatCall, flat_calls, state_diff, write_vm_trace},
};
use pila_evm::{Evm, Execution, Transaction};
use serde::Deserialize;
use serde_json::{Value, json};

use super::block_calls;
use crate::{
    RpcError,
    ethereum::{
        EthereumNode,
        rpc::{
            Hash, Request,
            array::Array,
            debug::{Interruptible, replay},
            eth::{
                call_env::{CallEnv, Overrides},
                sending::open_raw,
            },
            lookup::{find_block, find_header, find_state, header_not_found, number_of_tag},
        },
    },
    interrupt,
    jsonrpc::{Output, Reply, Result, reply},
};

pub(crate) fn transaction(request: &Request<'_>) -> Reply {
    block_calls::of_transaction(request.node, request.required::<Hash>(0)?.0, |calls| reply(calls))
}

/// One call of a transaction, by its `traceAddress`.
pub(crate) fn get(request: &Request<'_>) -> Reply {
    let path: Vec<U64> = request.required(1)?;
    let path: Vec<u32> = path.iter().map(|index| index.saturating_to()).collect();
    block_calls::of_transaction(request.node, request.required::<Hash>(0)?.0, |calls| {
        reply(calls.iter().find(|call| call.path == path))
    })
}

pub(crate) fn block(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let Some(header) = find_header(request.node, &ledger, request.block(0)?)? else {
        return reply([(); 0]);
    };
    let calls = block_calls::of_block(request.node, &ledger, &header)?;
    reply(calls.iter().flatten().collect::<Vec<_>>())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Filter {
    from_block: Option<BlockNumberOrTag>,
    to_block: Option<BlockNumberOrTag>,
    from_address: Option<AddressSet>,
    to_address: Option<AddressSet>,
    mode: Option<Mode>,
    after: Option<U64>,
    count: Option<U64>,
}

/// How a filter's two lists of addresses combine.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Union,
    Intersection,
}

impl Filter {
    fn matches(&self, from: Option<Address>, to: Option<Address>) -> bool {
        let is_in = |set: &Option<AddressSet>, address: Option<Address>| {
            let set = set.as_ref().filter(|set| !set.is_empty())?;
            Some(address.is_some_and(|address| set.contains(&address)))
        };
        match (is_in(&self.from_address, from), is_in(&self.to_address, to)) {
            (Some(from), Some(to)) if self.mode == Some(Mode::Intersection) => from && to,
            (Some(from), Some(to)) => from || to,
            (from, to) => from.or(to).unwrap_or(true),
        }
    }

    /// [`Self::matches`], for a trace that an upstream node made.
    fn matches_json(&self, trace: &Value) -> bool {
        let address = |pointers: &[&str]| {
            pointers.iter().find_map(|pointer| Address::deserialize(trace.pointer(pointer)?).ok())
        };
        self.matches(
            address(&["/action/from", "/action/address"]),
            address(&["/action/to", "/action/refundAddress", "/action/author", "/result/address"]),
        )
    }
}

/// How many of a forked chain's blocks one filter may cover. Each is a request to the upstream node.
const REMOTE_BLOCKS: u64 = 301;

pub(crate) fn filter(request: &Request<'_>, out: &mut Output) -> Result<()> {
    let node = request.node;
    let filter: Filter = request.required(0)?;
    let ledger = node.ledger()?;
    let first = number_of_tag(&ledger, filter.from_block.unwrap_or(BlockNumberOrTag::Earliest))?;
    let last = number_of_tag(&ledger, filter.to_block.unwrap_or_default())?;
    if first > last {
        return Err(RpcError::invalid_params("invalid block range: fromBlock is after toBlock"));
    }
    let skipped: u64 = filter.after.unwrap_or_default().to();
    let wanted = skipped..skipped.saturating_add(filter.count.unwrap_or(U64::MAX).to());
    let mut matched = 0;
    let mut traces = Array::open(out)?;

    let first_own = ledger.spec().forked_at.map_or(0, |last| last.saturating_add(1));
    let remote = first..first_own.min(last.saturating_add(1));
    if remote.end.saturating_sub(first) > REMOTE_BLOCKS {
        let cause = format_args!("a filter may cover {REMOTE_BLOCKS} blocks from before the fork");
        return Err(RpcError::limit(cause));
    }
    for number in remote {
        if matched >= wanted.end {
            break;
        }
        for trace in remote_traces(node, number)?.iter().filter(|it| filter.matches_json(it)) {
            if wanted.contains(&matched) {
                traces.push(trace)?;
            }
            matched += 1;
        }
    }
    for header in ledger.headers_from(first.max(first_own)) {
        let header = header?;
        if header.number > last || matched >= wanted.end {
            break;
        }
        let calls = block_calls::of_block(node, &ledger, &header)?;
        for call in calls.iter().flatten().filter(|it| filter.matches(Some(it.from), it.to)) {
            if wanted.contains(&matched) {
                traces.push(call)?;
            }
            matched += 1;
        }
    }
    traces.close()
}

fn remote_traces(node: &EthereumNode, number: u64) -> Result<Vec<Value>> {
    let upstream = node.upstream.as_ref().ok_or_else(header_not_found)?;
    Ok(upstream.fetch("trace_block", json!([U64::from(number)]))?)
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum TraceType {
    Trace,
    VmTrace,
    StateDiff,
}

/// Runs a transaction, and writes its output and the traces of these types as an object.
fn write_traces(
    evm: &mut Evm<State>,
    tx: &Transaction,
    types: &[TraceType],
    hash: Option<B256>,
    out: &mut dyn Write,
) -> Result<Execution> {
    out.write_all(br#"{"vmTrace":"#)?;
    if types.contains(&TraceType::VmTrace) {
        write_vm_trace(evm, tx, &mut Interruptible(out))?;
    } else {
        out.write_all(b"null")?;
    }
    let (calls, execution): (Vec<FlatCall>, _) = if types.contains(&TraceType::Trace) {
        flat_calls(evm, tx, None)?
    } else {
        (Vec::new(), evm.transact(tx)?)
    };
    out.write_all(br#","trace":"#)?;
    serde_json::to_writer(&mut *out, &calls)?;
    out.write_all(br#","stateDiff":"#)?;
    let is_wanted = types.contains(&TraceType::StateDiff);
    let diff = is_wanted.then(|| state_diff(&evm.database, &execution.changes)).transpose()?;
    serde_json::to_writer(&mut *out, &diff)?;
    if let Some(hash) = hash {
        write!(out, r#","transactionHash":"{hash}""#)?;
    }
    write!(out, r#","output":"{}"}}"#, Bytes::copy_from_slice(execution.output()))?;
    Ok(execution)
}

/// [`write_traces`] as a whole reply, with the types in the second parameter.
fn reply_with_traces(
    request: &Request<'_>,
    mut evm: Evm<State>,
    tx: &Transaction,
    out: &mut Output,
) -> Result<()> {
    let mut out = BufWriter::new(out);
    write_traces(&mut evm, tx, &request.required::<Vec<_>>(1)?, None, &mut out)?;
    Ok(out.flush()?)
}

pub(crate) fn replay_block(request: &Request<'_>, out: &mut Output) -> Result<()> {
    let types: Vec<TraceType> = request.required(1)?;
    let mut results = Array::open(out)?;
    let found = find_block(request.node, request.block(0)?)?;
    if let Some((ledger, block)) = found.filter(|(_, block)| !block.senders.is_empty()) {
        let mut evm = replay(&ledger, &block, 0)?;
        for (tx, sender) in block.transactions() {
            let (hash, tx) = (Some(*tx.hash()), evm_transaction(tx, sender));
            let execution = write_traces(&mut evm, &tx, &types, hash, results.next()?)?;
            evm.database.apply(&execution.changes)?;
        }
    }
    results.close()
}

pub(crate) fn replay_transaction(request: &Request<'_>, out: &mut Output) -> Result<()> {
    let ledger = request.node.ledger()?;
    let found = request.node.recent_blocks.find(&ledger, request.required::<Hash>(0)?.0)?;
    let (mined, index) = found.ok_or_else(|| RpcError::failed("transaction not found"))?;
    let block = &mined.block;
    let tx = evm_transaction(&block.body.transactions[index], block.senders[index]);
    reply_with_traces(request, replay(&ledger, block, index)?, &tx, out)
}

pub(crate) fn call(request: &Request<'_>, out: &mut Output) -> Result<()> {
    let overrides =
        Overrides { state_overrides: request.optional(3)?, block_overrides: request.optional(4)? };
    let env = CallEnv::new(request.node, request.block(2)?, &request.required(0)?, overrides)?;
    reply_with_traces(request, env.evm, &env.tx, out)
}

/// A signed transaction runs as a call, so its nonce is not checked.
pub(crate) fn raw_transaction(request: &Request<'_>, out: &mut Output) -> Result<()> {
    let (tx, sender) = open_raw(&request.node.ledger()?, &request.required::<Bytes>(0)?)?;
    let call = TransactionRequest::from_transaction_with_sender(tx, sender);
    let env = CallEnv::new(request.node, request.block(2)?, &call, Overrides::default())?;
    reply_with_traces(request, env.evm, &env.tx, out)
}

/// Each call runs on the state that the one before it left.
pub(crate) fn call_many(request: &Request<'_>, out: &mut Output) -> Result<()> {
    let calls: Vec<(TransactionRequest, Vec<TraceType>)> = request.required(0)?;
    let (mut state, header) = find_state(request.node, request.block(1)?)?;
    let mut results = Array::open(out)?;
    for (call, types) in calls {
        interrupt::check()?;
        let CallEnv { mut evm, tx, .. } =
            CallEnv::on(request.node, state, Header::clone(&header), &call, Overrides::default())?;
        let execution = write_traces(&mut evm, &tx, &types, None, results.next()?)?;
        state = evm.database;
        state.apply(&execution.changes)?;
    }
    results.close()
}
