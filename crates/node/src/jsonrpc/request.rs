//! One request's parameters.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use alloy_primitives::U256;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::{Value, value::RawValue};
use tokio::sync::{
    Notify,
    mpsc::{UnboundedReceiver, UnboundedSender},
};

use super::{Result, RpcError};
use crate::limits;

/// A call of one of the methods of the node `N`.
pub(crate) struct Request<'a, N> {
    pub node: &'a N,
    params: Vec<&'a RawValue>,
    /// `None` over HTTP.
    pub subscriber: Option<&'a Subscriber>,
}

/// The WebSocket client that sent a message.
pub(crate) struct Subscriber {
    pub backlog: Arc<Backlog>,
    /// The subscriptions that the message opened.
    pub opened: Mutex<Vec<UnboundedReceiver<String>>>,
}

/// What one client of WebSocket or IPC has yet to read.
#[derive(Default)]
pub(crate) struct Backlog {
    pub size: AtomicUsize,
    pub overflowed: Notify,
    /// How many of its requests are waiting for a block.
    pub awaiting_block: AtomicUsize,
}

impl Backlog {
    /// Queues a notification, unless the client is so far behind that it is dropped.
    pub(crate) fn send(&self, sender: &UnboundedSender<String>, message: String) {
        if self.size.fetch_add(message.len(), Ordering::Relaxed) > limits::BACKLOG_SIZE {
            self.overflowed.notify_one();
        } else {
            sender.send(message).ok();
        }
    }
}

impl<'a, N> Request<'a, N> {
    pub(crate) fn new(
        node: &'a N,
        params: Option<&'a RawValue>,
        subscriber: Option<&'a Subscriber>,
    ) -> Result<Self> {
        let params = match params.map(RawValue::get) {
            None | Some("{}") => Vec::new(),
            Some(list) => serde_json::from_str(list)
                .map_err(|_| RpcError::invalid_params("the parameters must be an array"))?,
        };
        Ok(Self { node, params, subscriber })
    }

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

    pub(crate) fn values(&self) -> Result<Vec<Value>> {
        (0..self.params.len()).map(|at| Ok(self.optional(at)?.unwrap_or_default())).collect()
    }
}

fn missing(at: usize) -> RpcError {
    RpcError::invalid_params(format_args!("missing value for required argument {at}"))
}
