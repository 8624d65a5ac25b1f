//! Reading requests and batches, and writing their replies.

use std::{io::Write, rc::Rc, time::Duration};

use serde::{Deserialize, Deserializer};
use serde_json::{json, value::RawValue};

use super::{Answer, Output, Result, RpcError, Subscriber};
use crate::{
    interrupt::{self, Caller},
    limits,
};

/// A chain's methods.
pub(crate) trait Service {
    /// Runs a method, and writes its result as JSON.
    fn call(
        &self,
        method: &str,
        params: Option<&RawValue>,
        subscriber: Option<&Subscriber>,
        out: &mut Output,
    ) -> Result<()>;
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

/// Reads a field so that a null is `Some`, and only a missing field is `None`.
pub(super) fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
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
    service: &dyn Service,
    time_limit: Duration,
    text: &[u8],
    caller: Caller,
    subscriber: Option<&Subscriber>,
    limit: u64,
) -> Result<Answer> {
    let caller = Rc::new(caller);
    let mut exchange =
        Exchange { service, time_limit, caller, subscriber, limit, out: Output::new() };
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
            // The requests are counted first, which takes no memory.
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
    service: &'a dyn Service,
    time_limit: Duration,
    caller: Rc<Caller>,
    subscriber: Option<&'a Subscriber>,
    limit: u64,
    out: Output,
}

impl Exchange<'_> {
    /// Writes `separator` and the reply, and returns true. For a notification it writes nothing.
    fn answer(&mut self, envelope: Option<Envelope<'_>>, separator: &str) -> Result<bool> {
        let (id, params) = envelope.as_ref().map_or((None, None), |it| (it.id, it.params));
        let method = envelope.and_then(|it| serde_json::from_str::<String>(it.method?.get()).ok());

        let start = self.out.len();
        write!(self.out, r#"{separator}{{"jsonrpc":"2.0","id":{},"#, id.unwrap_or(RawValue::NULL))?;
        let before_result = self.out.len();
        self.out.write_all(br#""result":"#)?;
        self.out.limit = self.limit;
        let result = match &method {
            Some(method) => interrupt::run(&self.caller.clone(), self.time_limit, || {
                self.service.call(method, params, self.subscriber, &mut self.out)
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
}
