//! One request's parameters.

use std::sync::Arc;

use alloy_eips::BlockId;
use alloy_primitives::{B256, U256};
use parking_lot::Mutex;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error},
};
use serde_json::{Value, value::RawValue};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::{Node, Result, RpcError, watch::Backlog};

pub(crate) struct Request<'a> {
    pub node: &'a Node,
    pub(super) params: Vec<&'a RawValue>,
    /// `None` over HTTP.
    pub(super) subscriber: Option<&'a Subscriber>,
}

/// The WebSocket client that sent a message.
pub(crate) struct Subscriber {
    pub backlog: Arc<Backlog>,
    /// The subscriptions that the message opened.
    pub opened: Mutex<Vec<UnboundedReceiver<String>>>,
}

impl Request<'_> {
    /// `None` if it is absent or null.
    pub(crate) fn optional<T: DeserializeOwned>(&self, at: usize) -> Result<Option<T>> {
        let invalid =
            |error| RpcError::invalid_params(format_args!("invalid argument {at}: {error}"));
        self.params
            .get(at)
            .map_or(Ok(None), |param| serde_json::from_str(param.get()).map_err(invalid))
    }

    pub(crate) fn required<T: DeserializeOwned>(&self, at: usize) -> Result<T> {
        self.optional(at)?.ok_or_else(|| missing(at))
    }

    /// A JSON number, or a string of hex or decimal digits.
    pub(crate) fn optional_number<T: TryFrom<U256>>(&self, at: usize) -> Result<Option<T>> {
        let Some(text) = self.optional::<Box<RawValue>>(at)? else { return Ok(None) };
        let number = text.get().trim_matches('"').parse::<U256>().ok();
        let fitted = number.and_then(|number| number.try_into().ok());
        let bits = 8 * size_of::<T>();
        fitted.map(Some).ok_or_else(|| {
            RpcError::invalid_params(format_args!(
                "invalid argument {at}: not a whole number of {bits} bits"
            ))
        })
    }

    pub(crate) fn number<T: TryFrom<U256>>(&self, at: usize) -> Result<T> {
        self.optional_number(at)?.ok_or_else(|| missing(at))
    }

    /// The latest, unless another is given.
    pub(crate) fn block(&self, at: usize) -> Result<BlockId> {
        Ok(self.optional(at)?.unwrap_or(BlockId::latest()))
    }

    pub(crate) fn values(&self) -> Result<Vec<Value>> {
        (0..self.params.len()).map(|at| Ok(self.optional(at)?.unwrap_or_default())).collect()
    }
}

fn missing(at: usize) -> RpcError {
    RpcError::invalid_params(format_args!("missing value for required argument {at}"))
}

/// 32 bytes, with `0x`.
pub(crate) struct Hash(pub B256);

impl<'de> Deserialize<'de> for Hash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let hash = text.strip_prefix("0x").and_then(|digits| digits.parse().ok());
        hash.map(Self).ok_or_else(|| D::Error::custom("a hash is 0x and 64 hex digits"))
    }
}

/// A slot or its value: up to 32 bytes of hex, in which leading zeros may be left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Word {
    pub value: U256,
    /// It had all 64 digits.
    pub is_padded: bool,
}

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let digits = text.strip_prefix("0x").or((text.len() == 64).then_some(&text));
        let word = digits.filter(|digits| digits.len() <= 64).and_then(|digits| {
            Some(Self {
                value: U256::from_str_radix(digits, 16).ok()?,
                is_padded: digits.len() == 64,
            })
        });
        word.ok_or_else(|| D::Error::custom("a storage key or value is 0x and up to 64 hex digits"))
    }
}
