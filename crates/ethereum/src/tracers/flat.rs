//! A transaction's calls as a list, in the form of Parity's `trace_` methods and of `flatCallTracer`.

use std::io::Write;

use alloy_primitives::{Address, B256, Bytes, U64, U256};
use pila_evm::{Evm, Execution, Halt, Outcome, Transaction};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Result, TracerConfig, calls, calls::Frame};
use crate::{SealedHeader, State};

/// The instruction that a frame comes from. It is serialised as that instruction's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
#[allow(missing_docs)]
pub enum FrameKind {
    #[default]
    Call,
    CallCode,
    DelegateCall,
    StaticCall,
    Create,
    Create2,
    SelfDestruct,
}

impl FrameKind {
    /// Whether it makes a contract.
    pub fn is_create(self) -> bool {
        matches!(self, Self::Create | Self::Create2)
    }
}

/// Where a transaction is in the chain.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct TransactionPlace {
    pub block_hash: B256,
    pub block_number: u64,
    pub transaction_hash: B256,
    pub transaction_position: usize,
}

impl TransactionPlace {
    /// The place of the transaction with this hash and index, in the block with this header.
    pub fn new(header: &SealedHeader, transaction_hash: B256, transaction_position: usize) -> Self {
        Self {
            block_hash: header.hash(),
            block_number: header.number,
            transaction_hash,
            transaction_position,
        }
    }
}

/// One call, creation or self-destruct. It is serialised as a Parity trace.
#[derive(Debug)]
pub struct FlatCall {
    /// The instruction that made it.
    pub kind: FrameKind,
    /// The account that made it.
    pub from: Address,
    /// The callee, the new contract or the beneficiary. `None` for a creation that failed.
    pub to: Option<Address>,
    /// The wei that it carries.
    pub value: U256,
    /// Call data, or init code.
    pub input: Bytes,
    /// Return data, or the new code.
    pub output: Bytes,
    /// The index of each call on the way to it among its siblings. Empty for the transaction's own.
    pub path: Vec<u32>,
    /// Its transaction's place, if that is to be shown.
    pub place: Option<TransactionPlace>,
    gas: U64,
    gas_used: U64,
    error: Option<String>,
    has_halted: bool,
    subtraces: usize,
}

impl FlatCall {
    /// Whether it reverted or halted.
    pub fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    /// The bytes of memory that it takes.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.input.len() + self.output.len() + size_of_val(&self.path[..])
    }
}

const REVERTED: &str = "Reverted";

pub(super) fn parity_error(outcome: &Outcome) -> Option<&'static str> {
    Some(match outcome {
        Outcome::Returned(_) => return None,
        Outcome::Reverted(_) => REVERTED,
        Outcome::Halted { halt, .. } => match halt {
            Halt::OutOfGas | Halt::MemoryLimit => "Out of gas",
            Halt::InvalidOpcode(_) | Halt::InvalidOperand(_) => "Bad instruction",
            Halt::BadJump(_) => "Bad jump destination",
            Halt::StackOverflow => "Out of stack",
            Halt::Precompile(_) => "Built-in failed",
            halt => crate::messages::anvil_halt(halt),
        },
    })
}

/// Runs a transaction, and returns its calls in the order in which they started.
pub fn flat_calls(
    evm: &mut Evm<State>,
    tx: &Transaction,
    place: Option<TransactionPlace>,
) -> Result<(Vec<FlatCall>, Execution)> {
    let (top, execution) = calls::record(evm, tx, TracerConfig::default())?;
    Ok((flatten(top, place, true, |_| true), execution))
}

pub(super) fn trace(
    evm: &mut Evm<State>,
    tx: &Transaction,
    config: TracerConfig,
    place: Option<TransactionPlace>,
    out: &mut impl Write,
) -> Result<Execution> {
    let (mut top, execution) = calls::record(evm, tx, config)?;
    top.count_intrinsic_gas(tx, &execution);
    let is_shown = |frame: &Frame| {
        config.include_precompiles
            || !matches!(frame.kind, FrameKind::Call | FrameKind::StaticCall)
            || evm.rules().precompiles.iter().all(|it| Some(it.address()) != frame.to)
    };
    serde_json::to_writer(out, &flatten(top, place, config.convert_parity_errors, is_shown))?;
    Ok(execution)
}

fn flatten(
    top: Frame,
    place: Option<TransactionPlace>,
    has_parity_errors: bool,
    is_shown: impl Fn(&Frame) -> bool,
) -> Vec<FlatCall> {
    let mut flat = Vec::new();
    let mut waiting = vec![(top, Vec::new())];
    while let Some((mut frame, path)) = waiting.pop() {
        frame.calls.retain(&is_shown);
        let subtraces = frame.calls.len();
        for (index, call) in frame.calls.into_iter().enumerate().rev() {
            waiting.push((call, [&path[..], &[index as u32]].concat()));
        }
        flat.push(FlatCall {
            kind: frame.kind,
            from: frame.from,
            to: frame.to,
            value: frame.value.unwrap_or_default(),
            input: frame.input,
            output: frame.output,
            path,
            place,
            gas: frame.gas,
            gas_used: frame.gas_used,
            error: if has_parity_errors { frame.parity_error.map(Into::into) } else { frame.error },
            has_halted: frame.parity_error.is_some_and(|error| error != REVERTED),
            subtraces,
        });
    }
    flat
}

impl Serialize for FlatCall {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Trace<'a> {
            #[serde(rename = "type")]
            kind: &'static str,
            action: Value,
            result: Option<Value>,
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<&'a str>,
            subtraces: usize,
            trace_address: &'a [u32],
            #[serde(flatten)]
            place: Option<TransactionPlace>,
        }
        let Self { from, to, value, input, output, gas, gas_used, .. } = self;
        let method = format!("{:?}", self.kind).to_lowercase();
        let (kind, action, result) = match self.kind {
            FrameKind::SelfDestruct => {
                ("suicide", json!({ "address": from, "refundAddress": to, "balance": value }), None)
            }
            FrameKind::Create | FrameKind::Create2 => (
                "create",
                json!({ "creationMethod": method, "from": from, "value": value, "gas": gas, "init": input }),
                Some(
                    json!({ "gasUsed": gas_used, "code": output, "address": to.unwrap_or_default() }),
                ),
            ),
            _ => (
                "call",
                json!({ "callType": method, "from": from, "to": to, "value": value, "gas": gas, "input": input }),
                Some(json!({ "gasUsed": gas_used, "output": output })),
            ),
        };
        Trace {
            kind,
            action,
            result: result.filter(|_| !self.has_halted),
            error: self.error.as_deref(),
            subtraces: self.subtraces,
            trace_address: &self.path,
            place: self.place,
        }
        .serialize(serializer)
    }
}
