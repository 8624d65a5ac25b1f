//! `callTracer`: the tree of calls.

use std::io::Write;

use alloy_primitives::{Address, B256, Bytes, Log, U64, U256};
use pila_evm::{Call, CallKind, Evm, Execution, Outcome, Tracer, Transaction};
use serde::Serialize;

use super::{MAX_CALL_TREE_SIZE, Result, TraceError, TracerConfig};
use crate::{
    State,
    messages::{failure, revert_reason},
};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    #[serde(rename = "type")]
    kind: &'static str,
    from: Address,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<U256>,
    gas: U64,
    gas_used: U64,
    input: Bytes,
    #[serde(skip_serializing_if = "<[u8]>::is_empty")]
    output: Bytes,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revert_reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<Frame>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    logs: Vec<FrameLog>,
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
}

struct CallTracer {
    config: TracerConfig,
    /// The running frames, outermost first. The first is a placeholder that collects the top frame.
    open: Vec<Frame>,
    size: usize,
    /// The transaction's state gas so far.
    state_gas: u64,
}

pub(super) fn trace(
    evm: &mut Evm<State>,
    tx: &Transaction,
    config: TracerConfig,
    out: &mut impl Write,
) -> Result<Execution> {
    let mut calls = CallTracer { config, open: vec![Frame::default()], size: 0, state_gas: 0 };
    let execution = evm.trace(tx, &mut calls)?;
    if calls.size > MAX_CALL_TREE_SIZE {
        return Err(TraceError::TooLarge);
    }
    let mut top = calls.open.pop().and_then(|mut root| root.calls.pop()).unwrap_or_default();
    (top.gas, top.gas_used) = (U64::from(tx.gas_limit), U64::from(execution.gas_used()));
    top.drop_failed_logs(false);
    serde_json::to_writer(out, &top)?;
    Ok(execution)
}

impl Frame {
    fn drop_failed_logs(&mut self, has_caller_failed: bool) {
        let has_failed = has_caller_failed || self.error.is_some();
        if has_failed {
            self.logs.clear();
        }
        self.calls.iter_mut().for_each(|call| call.drop_failed_logs(has_failed));
    }
}

impl CallTracer {
    /// Whether frames at this depth, the transaction's being 1, are left out.
    fn hides(&self, depth: usize) -> bool {
        (self.config.only_top_call && depth > 1) || self.size > MAX_CALL_TREE_SIZE
    }

    fn keep(&mut self, depth: usize, bytes: &[u8]) -> Bytes {
        if self.hides(depth) {
            return Bytes::new();
        }
        self.size += bytes.len() + size_of::<Frame>();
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
            CallKind::Call => ("CALL", call.caller, call.address),
            CallKind::StaticCall => ("STATICCALL", call.caller, call.address),
            CallKind::CallCode => ("CALLCODE", call.address, call.code_address),
            CallKind::DelegateCall => ("DELEGATECALL", call.address, call.code_address),
            CallKind::Create => ("CREATE", call.caller, call.address),
            CallKind::Create2 => ("CREATE2", call.caller, call.address),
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
        (frame.gas_used, frame.error) = (U64::from(gas_used), failure(outcome));
        frame.output = self.keep(self.open.len(), outcome.output());
        if frame.error.is_some() {
            frame.revert_reason = revert_reason(&frame.output);
            frame.to = frame.to.filter(|_| !frame.kind.starts_with("CREATE"));
        }
        self.add_to_caller(frame);
    }

    fn selfdestruct(&mut self, from: Address, beneficiary: Address, balance: U256) {
        let kind = "SELFDESTRUCT";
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
            });
        }
    }
}
