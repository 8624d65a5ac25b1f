//! Traces, made by running a transaction again.

use std::{io, io::Write, sync::Arc};

use alloy_eips::BlockId;
use alloy_primitives::{Signature, U64, U256};
use alloy_rpc_types_eth::TransactionRequest;
use pila_ethereum::{
    Block, Header, Ledger, Replay, SignedTransaction, State, evm_transaction,
    tracers::{TraceOptions, TransactionPlace},
    unsigned_transaction,
};
use pila_evm::Evm;
use serde::Deserialize;

use super::{
    Hash, Request,
    eth::call_env::CallEnv,
    lookup::{find_block, find_state},
    recent_blocks::DecodedBlock,
};
use crate::{
    RpcError, interrupt,
    jsonrpc::{Output, Result},
};

/// A writer that fails once the request is stopped. A step with a deep stack or a large memory takes long to write
/// and burns little gas, so the EVM's own polls would come too seldom.
pub(super) struct Interruptible<'a>(pub &'a mut dyn Write);

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        interrupt::check().map_err(|cause| io::Error::other(RpcError::from(cause)))?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// An EVM that is about to run the block's transaction with this index.
pub(super) fn replay(ledger: &Ledger, block: &Block, index: usize) -> Result<Evm<State>> {
    let mut evm = ledger.replay(&block.header)?;
    for (tx, sender) in block.transactions().take(index) {
        interrupt::check()?;
        let execution = evm.transact(&evm_transaction(tx, sender))?;
        evm.database.apply(&execution.changes)?;
    }
    Ok(evm)
}

fn options(request: &Request<'_>, at: usize) -> Result<TraceOptions> {
    #[derive(Default, Deserialize)]
    struct Timed {
        timeout: Option<String>,
    }
    if let Some(timeout) = request.optional::<Timed>(at)?.unwrap_or_default().timeout {
        let invalid = |error| RpcError::invalid_params(format_args!("invalid timeout: {error}"));
        interrupt::shorten_time_limit(humantime::parse_duration(&timeout).map_err(invalid)?);
    }
    Ok(request.optional(at)?.unwrap_or_default())
}

/// The option `txIndex` of `debug_traceCall`: the call runs before that transaction of its block.
pub(crate) fn transaction_index(request: &Request<'_>) -> Result<Option<usize>> {
    #[derive(Default, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Indexed {
        tx_index: Option<U64>,
    }
    let options: Indexed = request.optional(2)?.unwrap_or_default();
    Ok(options.tx_index.map(|index| index.saturating_to()))
}

pub(super) fn trace_transaction(request: &Request<'_>, out: &mut Output) -> Result<()> {
    let ledger = request.node.ledger()?;
    let Hash(hash) = request.required(0)?;
    let found = request.node.recent_blocks.find(&ledger, hash)?;
    let (mined, index) = found.ok_or_else(|| RpcError::failed("transaction not found"))?;
    let block = &mined.block;
    let tx = evm_transaction(&block.body.transactions[index], block.senders[index]);
    options(request, 1)?.trace_mined(
        &mut replay(&ledger, block, index)?,
        &tx,
        Some(TransactionPlace::new(&block.header, hash, index)),
        &mut Interruptible(out),
    )?;
    Ok(())
}

/// What a debugger needs to run a transaction again; null if there is no such transaction.
pub(super) fn record_replay(request: &Request<'_>, out: &mut Output) -> Result<()> {
    let ledger = request.node.ledger()?;
    let Hash(hash) = request.required(0)?;
    let record = |(mined, index): (Arc<DecodedBlock>, usize)| -> Result<_> {
        let block = &mined.block;
        let transaction = (&block.body.transactions[index], block.senders[index]);
        Ok(Replay::record(
            replay(&ledger, block, index)?,
            ledger.spec(),
            &block.header,
            transaction,
        )?)
    };
    let found = request.node.recent_blocks.find(&ledger, hash)?;
    Ok(serde_json::to_writer(out, &found.map(record).transpose()?)?)
}

/// The same for a call, which runs as the first transaction after those of the pending block.
pub(super) fn record_call_replay(request: &Request<'_>, out: &mut Output) -> Result<()> {
    let mut call: TransactionRequest = request.required(0)?;
    let (state, mut header) = find_state(request.node, BlockId::pending())?;
    let CallEnv { evm, tx, .. } =
        CallEnv::on(request.node, state, header.clone(), &call, Default::default())?;
    call.gas = Some(tx.gas_limit);
    call.nonce = Some(evm.database.info(tx.sender)?.unwrap_or_default().nonce);
    call.chain_id.get_or_insert(evm.rules().chain_id);
    header.base_fee_per_gas = header.base_fee_per_gas.map(|_| evm.block.base_fee);
    let blank = Signature::new(U256::ZERO, U256::ZERO, false);
    let unsigned = SignedTransaction::new_unhashed(unsigned_transaction(&call)?, blank);
    Ok(serde_json::to_writer(out, &Replay::record_call(evm, &header, (&unsigned, tx.sender))?)?)
}

pub(super) fn trace_call(request: &Request<'_>, out: &mut Output) -> Result<()> {
    let node = request.node;
    let call = request.required(0)?;
    let block = request.block(1)?;
    let options = options(request, 2)?;
    let overrides = request.optional(2)?.unwrap_or_default();
    let CallEnv { mut evm, tx, .. } = match transaction_index(request)? {
        None => CallEnv::new(node, block, &call, overrides)?,
        Some(index) => {
            let found = find_block(node, block)?;
            let (ledger, block) = found.ok_or_else(|| RpcError::failed("block not found"))?;
            if index >= block.senders.len().max(1) {
                return Err(RpcError::failed(format_args!(
                    "transaction index {index} out of range for block {}",
                    block.header.number
                )));
            }
            let state = replay(&ledger, &block, index)?.database;
            CallEnv::on(node, state, Header::clone(&block.header), &call, overrides)?
        }
    };
    options.trace(&mut evm, &tx, &mut Interruptible(out))?;
    Ok(())
}

pub(super) fn trace_block(request: &Request<'_>, out: &mut Output) -> Result<()> {
    let found = find_block(request.node, request.required_block(0)?)?;
    let options = options(request, 1)?;
    let (ledger, block) = found.ok_or_else(|| RpcError::failed("block not found"))?;
    if block.header.number == 0 {
        return Err(RpcError::failed("genesis is not traceable"));
    }
    let mut evm = replay(&ledger, &block, 0)?;
    out.write_all(b"[")?;
    for (index, (tx, sender)) in block.transactions().enumerate() {
        write!(
            out,
            r#"{}{{"txHash":"{}","result":"#,
            if index == 0 { "" } else { "," },
            tx.hash()
        )?;
        let place = Some(TransactionPlace::new(&block.header, *tx.hash(), index));
        let execution = options.trace_mined(
            &mut evm,
            &evm_transaction(tx, sender),
            place,
            &mut Interruptible(out),
        )?;
        evm.database.apply(&execution.changes)?;
        out.write_all(b"}")?;
    }
    Ok(out.write_all(b"]")?)
}
