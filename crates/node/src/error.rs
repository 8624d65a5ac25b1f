//! Errors, in the codes and words by which clients tell them apart.

use std::{fmt::Display, io};

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::Bytes;
use pila_ethereum::{Error, Rejection};
use pila_evm::{Halt, InvalidTransaction, Outcome, TransactError};
use pila_store::StoreError;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) const REVERTED: i64 = 3;
pub(crate) const FAILED: i64 = -32000;
const REJECTED: i64 = -32003;
const LIMITED: i64 = -32005;
const INTERNAL: i64 = -32603;

/// The error object of a JSON-RPC reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct RpcError {
    /// 3 for a revert.
    pub code: i64,
    /// What went wrong.
    pub message: String,
    /// For a revert, its data in hex.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

impl RpcError {
    pub(crate) fn new(code: i64, message: impl Display) -> Self {
        Self { code, message: message.to_string(), data: None }
    }

    pub(crate) fn failed(message: impl Display) -> Self {
        Self::new(FAILED, message)
    }

    pub(crate) fn invalid_params(message: impl Display) -> Self {
        Self::new(-32602, message)
    }

    pub(crate) fn rejected(message: impl Display) -> Self {
        Self::new(REJECTED, message)
    }

    pub(crate) fn limit(message: impl Display) -> Self {
        Self::new(LIMITED, format_args!("limit exceeded: {message}"))
    }

    pub(crate) fn internal(message: impl Display) -> Self {
        Self::new(INTERNAL, message)
    }

    /// Whether another node asks its client to slow down.
    pub fn is_rate_limit(&self) -> bool {
        matches!(self.code, 429 | LIMITED)
    }

    /// `None` for a success.
    pub(crate) fn of_outcome(outcome: &Outcome) -> Option<Self> {
        let mut error = Self::failed(failure(outcome)?);
        if let Outcome::Reverted(data) = outcome {
            error.message.extend(revert_reason(data).map(|reason| format!(": {reason}")));
            (error.code, error.data) = (REVERTED, Some(data.to_string().into()));
        }
        Some(error)
    }
}

/// How a call failed, as traces say it.
pub(crate) fn failure(outcome: &Outcome) -> Option<String> {
    match outcome {
        Outcome::Returned(_) => None,
        Outcome::Reverted(_) => Some("execution reverted".to_owned()),
        Outcome::Halted { halt, .. } => Some(describe_halt(halt)),
    }
}

pub(crate) fn describe_halt(halt: &Halt) -> String {
    match halt {
        Halt::BadJump(_) => "invalid jump destination".to_owned(),
        Halt::WriteInStaticCall => "write protection".to_owned(),
        Halt::ReturnDataOutOfBounds => "return data out of bounds".to_owned(),
        Halt::CreateCollision => "contract address collision".to_owned(),
        Halt::CodeTooLarge => "max code size exceeded".to_owned(),
        other => other.to_string(),
    }
}

/// The text of Solidity's `Error(string)` or `Panic(uint256)`.
pub(crate) fn revert_reason(data: &Bytes) -> Option<String> {
    let (selector, arguments) = data.split_first_chunk()?;
    let decode = |kind| DynSolType::Tuple(vec![kind]).abi_decode_sequence(arguments).ok();
    let decoded = match u32::from_be_bytes(*selector) {
        0x08c379a0 => decode(DynSolType::String)?,
        0x4e487b71 => decode(DynSolType::Uint(256))?,
        _ => return None,
    };
    Some(match decoded.as_tuple()? {
        [DynSolValue::String(text)] => text.clone(),
        [DynSolValue::Uint(code, _)] => match code.saturating_to::<u8>() {
            0x01 => "assert(false)".to_owned(),
            0x11 => "arithmetic underflow or overflow".to_owned(),
            0x12 => "division or modulo by zero".to_owned(),
            0x32 => "out-of-bounds access of an array or bytesN".to_owned(),
            _ => format!("panic {code:#x}"),
        },
        _ => return None,
    })
}

impl From<Rejection> for RpcError {
    fn from(rejection: Rejection) -> Self {
        use InvalidTransaction::*;
        let (code, phrase) = match &rejection {
            Rejection::Encoding(_) => (-32602, "failed to decode signed transaction"),
            Rejection::Signature => (REJECTED, "invalid sender"),
            Rejection::NoGasLeft { .. } => (FAILED, "intrinsic gas too high"),
            Rejection::Invalid(cause) => match cause {
                NonceTooLow { .. } => (REJECTED, "nonce too low"),
                NonceTooHigh { .. } => (REJECTED, "nonce too high"),
                NonceExhausted => (REJECTED, "nonce has max value"),
                InsufficientFunds { .. } | CostOverflow => {
                    (REJECTED, "insufficient funds for gas * price + value")
                }
                GasLimitTooLow { .. } => (FAILED, "intrinsic gas too low"),
                GasLimitAboveCap { .. } | GasLimitAboveBlock { .. } => {
                    (FAILED, "intrinsic gas too high")
                }
                PriceBelowBaseFee { .. } => (REJECTED, "max fee per gas less than block base fee"),
                PriorityFeeAbovePrice => {
                    (REJECTED, "max priority fee per gas higher than max fee per gas")
                }
                WrongChain { .. } => (REJECTED, "invalid chain id"),
                UnsupportedType(_) => (REJECTED, "transaction type not supported"),
                InitCodeTooLarge { .. } => (REJECTED, "max initcode size exceeded"),
                _ => (REJECTED, "invalid transaction"),
            },
            _ => (REJECTED, "invalid transaction"),
        };
        Self::new(code, format_args!("{phrase}: {rejection}"))
    }
}

impl From<InvalidTransaction> for RpcError {
    fn from(cause: InvalidTransaction) -> Self {
        Rejection::Invalid(cause).into()
    }
}

impl From<Error> for RpcError {
    fn from(error: Error) -> Self {
        match error {
            Error::Rejected(rejection) => rejection.into(),
            Error::Block(_) | Error::StateUnknown(_) | Error::HashUnknown(_) => Self::failed(error),
            Error::Interrupted(cause) => Self::limit(cause),
            _ => Self::internal(error),
        }
    }
}

impl From<TransactError> for RpcError {
    fn from(error: TransactError) -> Self {
        Error::from(error).into()
    }
}

impl From<StoreError> for RpcError {
    fn from(error: StoreError) -> Self {
        Self::internal(error)
    }
}

/// The writing of a reply failed.
impl From<io::Error> for RpcError {
    fn from(error: io::Error) -> Self {
        error
            .downcast()
            .unwrap_or_else(|error| Self::internal(format!("the reply was lost: {error}")))
    }
}

impl From<serde_json::Error> for RpcError {
    fn from(error: serde_json::Error) -> Self {
        io::Error::from(error).into()
    }
}

/// Why a node did not start, or had to stop.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct StartError(pub(crate) String);

impl From<RpcError> for StartError {
    fn from(error: RpcError) -> Self {
        Self(error.message)
    }
}

impl From<StoreError> for StartError {
    fn from(error: StoreError) -> Self {
        Self(error.to_string())
    }
}

impl From<Error> for StartError {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}
