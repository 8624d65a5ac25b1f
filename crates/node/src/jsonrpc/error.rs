//! The error object of a JSON-RPC reply.

use std::{fmt::Display, io};

use pila_ethereum::messages;
use pila_evm::Outcome;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) const REVERTED: i64 = 3;
pub(crate) const FAILED: i64 = -32000;
pub(crate) const REJECTED: i64 = -32003;
const LIMITED: i64 = -32005;
pub(crate) const METHOD_NOT_FOUND: i64 = -32601;
pub(crate) const INVALID_PARAMS: i64 = -32602;
pub(crate) const INTERNAL: i64 = -32603;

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
        Self::new(INVALID_PARAMS, message)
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

    /// The error for a call that reverted or halted; `None` for a success.
    pub(crate) fn of_outcome(outcome: &Outcome) -> Option<Self> {
        let mut error = Self::failed(messages::failure_with_reason(outcome)?);
        if let Outcome::Reverted(data) = outcome {
            (error.code, error.data) = (REVERTED, Some(data.to_string().into()));
        }
        Some(error)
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
