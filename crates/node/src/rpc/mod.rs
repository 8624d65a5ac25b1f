//! JSON-RPC: requests and batches in, replies out.

pub(crate) mod cluster;
mod debug;
mod dev;
mod eth;
mod lookup;
mod methods;
mod mined;
mod output;
mod request;
pub(crate) mod views;

use std::{io::Write, rc::Rc};

pub(crate) use debug::transaction_index;
pub use dev::abis::check_array_dimensions;
pub use eth::unsigned::unsigned_transaction;
pub(crate) use lookup::find_header;
pub(crate) use methods::{Handler, development_name, missing_method};
pub(crate) use mined::RecentBlocks;
pub(crate) use output::{Answer, Output};
pub(crate) use request::{Hash, Request, Subscriber, Word};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json, value::RawValue};

use crate::{
    Node, Result, RpcError,
    fork::forward,
    interrupt::{self, Caller},
    limits, neo,
};

/// Whose methods a port has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    Ethereum,
    Neo,
}

/// A method's result, as JSON.
pub(crate) type Reply = Result<Box<RawValue>>;

pub(crate) fn reply(result: impl Serialize) -> Reply {
    Ok(serde_json::value::to_raw_value(&result)?)
}

#[derive(Deserialize)]
struct Envelope<'a> {
    /// A notification has none, which is not the same as null.
    #[serde(borrow, default, deserialize_with = "present")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

impl<'a> Envelope<'a> {
    /// `None` for anything but an object.
    fn parse(text: &'a str) -> Option<Self> {
        text.trim_ascii_start().starts_with('{').then(|| serde_json::from_str(text).ok())?
    }
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

fn invalid_request(cause: &str) -> RpcError {
    RpcError::new(-32600, format_args!("invalid request: {cause}"))
}

/// The reply to a request whose id is not known.
pub(crate) fn anonymous_failure(error: &RpcError) -> String {
    json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string()
}

/// The reply to a request or a batch, with results of up to `limit` bytes in all. Notifications get
/// an empty one.
pub(crate) fn answer(
    node: &Node,
    protocol: Protocol,
    text: &[u8],
    caller: Caller,
    subscriber: Option<&Subscriber>,
    limit: u64,
) -> Result<Answer> {
    let caller = Rc::new(caller);
    let mut exchange = Exchange { node, protocol, caller, subscriber, limit, out: Output::new() };
    let refuse = |error| Ok(Answer::Short(anonymous_failure(&error).into()));
    // The usual request is read in one pass.
    if let Some(envelope) = str::from_utf8(text).ok().and_then(Envelope::parse) {
        exchange.answer(Some(envelope), "")?;
        return Ok(exchange.out.finish()?);
    }
    match serde_json::from_slice::<&RawValue>(text) {
        Err(error) => return refuse(RpcError::new(-32700, format_args!("parse error: {error}"))),
        Ok(single) if !single.get().starts_with('[') => drop(exchange.answer(None, "")?),
        Ok(batch) => {
            // Counted first, in no memory.
            let count = serde_json::from_str::<Vec<serde::de::IgnoredAny>>(batch.get())?.len();
            if count == 0 {
                return refuse(invalid_request("the batch is empty"));
            } else if count > limits::BATCH_LENGTH {
                return refuse(RpcError::limit(format_args!(
                    "a batch may have {} requests",
                    limits::BATCH_LENGTH
                )));
            }
            let mut has_replied = false;
            for request in serde_json::from_str::<Vec<&RawValue>>(batch.get())? {
                exchange.caller.check_present()?;
                has_replied |= exchange
                    .answer(Envelope::parse(request.get()), if has_replied { "," } else { "[" })?;
            }
            exchange.out.write_all(if has_replied { b"]" } else { b"" })?;
        }
    }
    Ok(exchange.out.finish()?)
}

struct Exchange<'a> {
    node: &'a Node,
    protocol: Protocol,
    caller: Rc<Caller>,
    subscriber: Option<&'a Subscriber>,
    limit: u64,
    out: Output,
}

impl Exchange<'_> {
    /// Writes `separator` and the reply, and gives true; or nothing, for a notification.
    fn answer(&mut self, envelope: Option<Envelope<'_>>, separator: &str) -> Result<bool> {
        let (id, params) = envelope.as_ref().map_or((None, None), |it| (it.id, it.params));
        let method = envelope.and_then(|it| serde_json::from_str::<String>(it.method?.get()).ok());

        let start = self.out.len();
        write!(self.out, r#"{separator}{{"jsonrpc":"2.0","id":{},"#, id.unwrap_or(RawValue::NULL))?;
        let before_result = self.out.len();
        self.out.write_all(br#""result":"#)?;
        self.out.limit = self.limit;
        let result = match &method {
            Some(method) => interrupt::run(&self.caller.clone(), self.node.time_limit, || {
                self.call(method, params)
            }),
            None => Err(invalid_request("it is not an object that names a method")),
        };
        self.out.limit = u64::MAX;
        if let Err(error) = result {
            self.out.truncate(before_result)?;
            write!(self.out, r#""error":{}"#, json!(error))?;
        }
        self.out.write_all(b"}")?;
        let is_notification = id.is_none() && method.is_some();
        if is_notification {
            self.out.truncate(start)?;
        }
        Ok(!is_notification)
    }

    fn call(&mut self, method: &str, params: Option<&RawValue>) -> Result<()> {
        let handler = match self.protocol {
            Protocol::Ethereum => methods::find(method, self.node.audience())?,
            Protocol::Neo => neo::rpc::find(method, self.node.audience())?,
        };
        let params = match params.map(RawValue::get) {
            None | Some("{}") => Vec::new(),
            Some(list) => serde_json::from_str(list)
                .map_err(|_| RpcError::invalid_params("the parameters must be an array"))?,
        };
        let request = Request { node: self.node, params, subscriber: self.subscriber };
        let result =
            forward::answer(method, &request).and_then(|forwarded| match (forwarded, handler) {
                (Some(result), _) => Ok(self.out.write_all(result.to_string().as_bytes())?),
                (None, Handler::Whole(handler)) => {
                    Ok(self.out.write_all(handler(&request)?.get().as_bytes())?)
                }
                (None, Handler::Streamed(handler)) => handler(&request, &mut self.out),
            });
        // What a fork fetched for this reply must outlast the process too.
        if self.node.upstream.is_some() {
            self.node.chain.store().sync()?;
        }
        result
    }
}

impl Node {
    /// Answers one of Ethereum's requests, as a client over HTTP would be.
    pub fn request(&self, method: &str, params: Value) -> Result<Value> {
        Ok(serde_json::from_str(self.request_in(Protocol::Ethereum, method, params)?.get())?)
    }

    /// Answers one of Neo's.
    pub fn neo_request(&self, method: &str, params: Value) -> Result<Value> {
        Ok(serde_json::from_str(self.neo_request_raw(method, params)?.get())?)
    }

    /// The same with the result as text, which may nest deeper than a [`Value`] is parsed.
    pub fn neo_request_raw(&self, method: &str, params: Value) -> Result<Box<RawValue>> {
        self.request_in(Protocol::Neo, method, params)
    }

    fn request_in(&self, protocol: Protocol, method: &str, params: Value) -> Result<Box<RawValue>> {
        let request = json!({ "id": 1, "method": method, "params": params }).to_string();
        let limit = limits::HELD_REPLY_SIZE as u64;
        let text = answer(self, protocol, request.as_bytes(), Caller::in_process(), None, limit)?
            .into_text()?;
        serde_json::from_str::<crate::client::Reply>(&text)?.into_result()
    }
}
