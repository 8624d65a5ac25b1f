//! The result of an EVM call, decoded with the ABIs at hand.

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::{Address, B256, Bytes, Log, U64, U256, hex};
use pila_artifacts::evm::abi::{self, Reason};
use pila_evm::{AccountChange, Execution, GasUsed, Outcome};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Failure;

/// The result of an EVM call or transaction.
pub struct EvmReport {
    /// How it ended.
    pub outcome: CallOutcome,
    /// The returned values as text, if the function's outputs are known and the output fits them.
    pub returned: Option<String>,
    /// The reason for a revert, if its data could be decoded.
    pub revert_reason: Option<Reason>,
    /// The events, in order.
    pub logs: Vec<DecodedLog>,
    /// The contract that was called or deployed, if it is known as one.
    pub contract: Option<Address>,
    /// A guess at why it did not do what the user meant.
    pub hint: Option<&'static str>,
    /// Where a call on a chain has failed.
    pub failure: Option<Failure>,
    /// What is known only of a run in a sandbox, or only of a call on a chain.
    pub details: EvmDetails,
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallOutcome {
    /// With this output.
    Returned(Bytes),
    /// With this revert data.
    Reverted(Bytes),
    /// For this cause. It is text, because a node gives no more than that.
    Halted(String),
}

/// An event.
pub struct DecodedLog {
    /// Its emitter, topics and data.
    pub log: Log,
    /// Its name and values, if its emitter's ABI is known or it is a standard token's event.
    pub text: Option<String>,
}

/// What depends on where a call ran.
pub enum EvmDetails {
    /// It ran in a sandbox.
    Sandbox(Box<SandboxDetails>),
    /// It ran on a chain.
    Chain {
        /// `None` for a call, and for a transaction that failed its test call and so was not sent.
        receipt: Option<Receipt>,
        /// The new contract, if it was a deployment that succeeded.
        deployed: Option<Address>,
    },
}

/// All that a sandbox knows of its transaction.
pub struct SandboxDetails {
    /// The gas, the fee and the changes of state.
    pub execution: Execution,
    /// Its rules have state gas.
    pub has_state_gas: bool,
    /// The address and the gas of the deployment that came before the call.
    pub deployment: Option<(Address, u64)>,
    /// The transaction is the deployment itself, which failed.
    pub is_failed_deployment: bool,
    /// Where it failed, innermost frame first.
    pub stack_trace: Vec<String>,
    /// The lines of its tree of calls, if it called other contracts.
    pub call_tree: Vec<String>,
}

/// The fields of a node's receipt that reports use.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Receipt {
    pub transaction_hash: B256,
    pub block_number: U64,
    /// There is none before Byzantium.
    pub status: Option<U64>,
    pub gas_used: U64,
    #[serde(default)]
    pub effective_gas_price: U256,
    pub contract_address: Option<Address>,
    pub logs: Vec<Log>,
}

impl Receipt {
    /// What the transaction paid for its gas, in wei.
    pub fn fee(&self) -> U256 {
        self.effective_gas_price.saturating_mul(self.gas_used.to())
    }
}

impl From<&Outcome> for CallOutcome {
    fn from(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Returned(output) => Self::Returned(output.clone()),
            Outcome::Reverted(output) => Self::Reverted(output.clone()),
            Outcome::Halted { halt, pc: Some(pc) } => Self::Halted(format!("{halt}, at pc {pc}")),
            Outcome::Halted { halt, pc: None } => Self::Halted(halt.to_string()),
        }
    }
}

impl CallOutcome {
    /// `success`, `revert` or `halt`.
    pub fn status(&self) -> &'static str {
        match self {
            Self::Returned(_) => "success",
            Self::Reverted(_) => "revert",
            Self::Halted(_) => "halt",
        }
    }

    /// The returned or reverted data; empty after a halt.
    pub fn output(&self) -> Bytes {
        match self {
            Self::Returned(output) | Self::Reverted(output) => output.clone(),
            Self::Halted(_) => Bytes::new(),
        }
    }
}

impl EvmReport {
    /// A report with no logs. `errors` is an ABI with the errors that the call may revert with.
    pub(crate) fn new(
        outcome: CallOutcome,
        function: Option<&Function>,
        errors: Option<&JsonAbi>,
        details: EvmDetails,
    ) -> Self {
        let (returned, revert_reason) = match &outcome {
            CallOutcome::Returned(output) => {
                (function.and_then(|function| abi::describe_output(function, output)), None)
            }
            CallOutcome::Reverted(data) => (None, abi::revert_reason(errors, data)),
            CallOutcome::Halted(_) => (None, None),
        };
        Self {
            outcome,
            returned,
            revert_reason,
            logs: Vec::new(),
            contract: None,
            hint: None,
            failure: None,
            details,
        }
    }

    /// Why the call failed; `None` if it did not. The contract's own message is returned as it is.
    pub fn error(&self) -> Option<String> {
        Some(match (&self.outcome, &self.revert_reason) {
            (CallOutcome::Returned(_), _) => return None,
            (CallOutcome::Halted(cause), _) => cause.clone(),
            (_, Some(Reason::Message(text) | Reason::Described(text))) => text.clone(),
            (CallOutcome::Reverted(data), None) if data.len() % 32 == 4 => {
                format!("custom error 0x{}", hex::encode(&data[..4]))
            }
            _ => "no reason given".to_owned(),
        })
    }

    /// The contract that was deployed.
    pub fn deployed(&self) -> Option<Address> {
        match &self.details {
            EvmDetails::Sandbox(details) => details.deployment.map(|(address, _)| address),
            EvmDetails::Chain { deployed, .. } => *deployed,
        }
    }

    /// The receipt, if a transaction was mined.
    pub fn receipt(&self) -> Option<&Receipt> {
        match &self.details {
            EvmDetails::Sandbox(_) => None,
            EvmDetails::Chain { receipt, .. } => receipt.as_ref(),
        }
    }

    pub(super) fn to_json(&self) -> Value {
        let mut json = match &self.details {
            EvmDetails::Sandbox(details) => details.to_json(self.hint),
            EvmDetails::Chain { receipt, deployed } => json!({
                "address": deployed,
                "transactionHash": receipt.as_ref().map(|it| it.transaction_hash),
                "blockNumber": receipt.as_ref().map(|it| it.block_number.to::<u64>()),
                "gasUsed": receipt.as_ref().map(|it| it.gas_used.to::<u64>()),
                "fee": receipt.as_ref().map(Receipt::fee),
            }),
        };
        let log = |DecodedLog { log, text }: &DecodedLog| json!({ "address": log.address, "topics": log.topics(), "data": log.data.data, "event": text });
        json["status"] = json!(self.outcome.status());
        json["output"] = json!(self.outcome.output());
        json["returned"] = json!(self.returned);
        json["error"] = json!(self.error());
        json["logs"] = self.logs.iter().map(log).collect();
        json
    }
}

impl SandboxDetails {
    fn to_json(&self, hint: Option<&str>) -> Value {
        let execution = &self.execution;
        let GasUsed { intrinsic, execution: executed, state, refund, floor } = execution.gas;
        let deployment = match self.deployment {
            Some((address, gas)) => json!({ "address": address, "gasUsed": gas }),
            None if self.is_failed_deployment => {
                json!({ "address": null, "gasUsed": execution.gas_used() })
            }
            None => Value::Null,
        };
        let mut gas = json!({ "intrinsic": intrinsic, "execution": executed, "refund": refund, "floor": floor });
        if self.has_state_gas {
            gas["state"] = state.into();
        }
        json!({
            "pc": if let Outcome::Halted { pc, .. } = execution.outcome { pc } else { None },
            "gasUsed": execution.gas_used(),
            "gas": gas,
            "fee": execution.fee,
            "changes": execution.changes.iter().map(change_as_json).collect::<Vec<_>>(),
            "deployment": deployment,
            "hint": hint,
        })
    }
}

fn change_as_json(change: &AccountChange) -> Value {
    let before = change.before.unwrap_or_default();
    let after = change.after.unwrap_or_default();
    let slots = change.storage.iter().map(|slot| {
        json!({ "slot": B256::from(slot.key), "before": B256::from(slot.before), "after": B256::from(slot.after) })
    });
    json!({
        "address": change.address,
        "removed": change.after.is_none(),
        "balance": { "before": before.balance, "after": after.balance },
        "nonce": { "before": before.nonce, "after": after.nonce },
        "code": change.code.as_ref().map(|code| code.bytes()),
        "storage": slots.collect::<Vec<_>>(),
    })
}
