//! `callTracer`: the tree of calls.

use std::io::Write;

use alloy_primitives::{Address, B256, Bytes, Log, U64, U256};
use pila_evm::{Call, CallKind, Evm, Execution, Outcome, Tracer, Transaction};
use serde::Serialize;

use super::{
    FrameKind, MAX_CALL_TREE_SIZE, Result, TraceError, TracerConfig, erc7562::Usage,
    flat::parity_error,
};
use crate::{
    State,
    messages::{failure, revert_reason},
};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Frame {
    #[serde(rename = "type")]
    pub kind: FrameKind,
    pub from: Address,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<U256>,
    pub gas: U64,
    pub gas_used: U64,
    pub input: Bytes,
    #[serde(skip_serializing_if = "<[u8]>::is_empty")]
    pub output: Bytes,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    pub parity_error: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revert_reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Frame>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    logs: Vec<FrameLog>,
    #[serde(flatten)]
    pub usage: Option<Box<Usage>>,
    /// The transaction's state gas when the call started.
    #[serde(skip)]
    state_gas_before: u64,
}

#[derive(Serialize)]
struct FrameLog {
    address: Address,
    topics: Vec<B256>,
    data: Bytes,
    /// How many of the frame's calls came before it.
    position: U64,
    /// How many of the transaction's logs came before it. As in anvil, those of failed calls count.
    index: U64,
}

#[derive(Default)]
pub(super) struct CallTracer {
    config: TracerConfig,
    /// The running frames, outermost first. The first is a placeholder that collects the top frame.
    pub open: Vec<Frame>,
    /// The bytes collected so far.
    pub size: usize,
    /// The transaction's state gas so far.
    state_gas: u64,
    log_count: u64,
}

pub(super) fn trace(
    evm: &mut Evm<State>,
    tx: &Transaction,
    config: TracerConfig,
    out: &mut impl Write,
) -> Result<Execution> {
    let (mut top, execution) = record(evm, tx, config)?;
    top.count_intrinsic_gas(tx, &execution);
    top.drop_failed_logs(false);
    serde_json::to_writer(out, &top)?;
    Ok(execution)
}

/// Runs a transaction, and returns its top frame.
pub(super) fn record(
    evm: &mut Evm<State>,
    tx: &Transaction,
    config: TracerConfig,
) -> Result<(Frame, Execution)> {
    let mut calls = CallTracer::new(config);
    let execution = evm.trace(tx, &mut calls)?;
    Ok((calls.into_top()?, execution))
}

impl Frame {
    /// geth's top frame has the gas of the whole transaction.
    pub(super) fn count_intrinsic_gas(&mut self, tx: &Transaction, execution: &Execution) {
        (self.gas, self.gas_used) = (U64::from(tx.gas_limit), U64::from(execution.gas_used()));
    }

    pub(super) fn drop_failed_logs(&mut self, has_caller_failed: bool) {
        let has_failed = has_caller_failed || self.error.is_some();
        if has_failed {
            self.logs.clear();
        }
        self.calls.iter_mut().for_each(|call| call.drop_failed_logs(has_failed));
    }
}

impl CallTracer {
    pub(super) fn new(config: TracerConfig) -> Self {
        Self { config, open: vec![Frame::default()], ..Self::default() }
    }

    /// The transaction's own frame, once it has ended.
    pub(super) fn into_top(mut self) -> Result<Frame> {
        if self.size > MAX_CALL_TREE_SIZE {
            return Err(TraceError::TooLarge);
        }
        Ok(self.open.pop().and_then(|mut root| root.calls.pop()).unwrap_or_default())
    }

    /// Whether frames at this depth, the transaction's being 1, are left out.
    fn hides(&self, depth: usize) -> bool {
        (self.config.only_top_call && depth > 1) || self.size > MAX_CALL_TREE_SIZE
    }

    fn keep(&mut self, depth: usize, bytes: &[u8]) -> Bytes {
        if self.hides(depth) {
            return Bytes::new();
        }
        // A flat trace holds the path to each frame.
        self.size += bytes.len() + size_of::<Frame>() + depth * size_of::<u32>();
        Bytes::copy_from_slice(bytes)
    }

    fn add_to_caller(&mut self, frame: Frame) {
        let is_hidden = self.hides(self.open.len());
        if let Some(caller) = self.open.last_mut().filter(|_| !is_hidden) {
            caller.calls.push(frame);
        }
    }
}

impl Tracer for CallTracer {
    fn enter(&mut self, call: &Call<'_>) {
        let (kind, from, to) = match call.kind {
            CallKind::Call => (FrameKind::Call, call.caller, call.address),
            CallKind::StaticCall => (FrameKind::StaticCall, call.caller, call.address),
            CallKind::CallCode => (FrameKind::CallCode, call.address, call.code_address),
            CallKind::DelegateCall => (FrameKind::DelegateCall, call.address, call.code_address),
            CallKind::Create => (FrameKind::Create, call.caller, call.address),
            CallKind::Create2 => (FrameKind::Create2, call.caller, call.address),
        };
        let input = self.keep(self.open.len(), call.input);
        let value = (call.kind != CallKind::StaticCall).then_some(call.value);
        self.open.push(Frame {
            kind,
            from,
            to: Some(to),
            value,
            gas: U64::from(call.gas),
            input,
            state_gas_before: self.state_gas,
            ..Frame::default()
        });
    }

    fn state_gas(&mut self, total: u64) {
        self.state_gas = total;
    }

    fn exit(&mut self, outcome: &Outcome, execution_gas: u64) {
        let Some(mut frame) = self.open.pop() else { return };
        let gas_used = execution_gas + self.state_gas.saturating_sub(frame.state_gas_before);
        frame.parity_error = parity_error(outcome);
        (frame.gas_used, frame.error) = (U64::from(gas_used), failure(outcome));
        frame.output = self.keep(self.open.len(), outcome.output());
        if frame.error.is_some() {
            frame.revert_reason = revert_reason(&frame.output);
            frame.to = frame.to.filter(|_| !frame.kind.is_create());
        }
        self.add_to_caller(frame);
    }

    fn selfdestruct(&mut self, from: Address, beneficiary: Address, balance: U256) {
        let kind = FrameKind::SelfDestruct;
        self.add_to_caller(Frame {
            kind,
            from,
            to: Some(beneficiary),
            value: Some(balance),
            ..Frame::default()
        });
    }

    fn log(&mut self, log: &Log) {
        if let Some(frame) = self.open.last_mut().filter(|_| self.config.with_log) {
            let topics = log.topics().to_vec();
            let data = log.data.data.clone();
            frame.logs.push(FrameLog {
                address: log.address,
                topics,
                data,
                position: U64::from(frame.calls.len()),
                index: U64::from(self.log_count),
            });
            self.log_count += 1;
        }
    }
}
