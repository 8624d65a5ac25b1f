//! Reading a node's response: a result or a failure for each call, and never a guess.

use std::{
    ops::Range,
    time::{Duration, SystemTime},
};

use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use ureq::http::{HeaderMap, StatusCode, header::RETRY_AFTER};

use super::{ClientError, Failure, Kind, Outcome, Secrets, failure::pause_of};
use crate::RpcError;

/// How many characters of a body that is no reply go into the error.
const QUOTED_LENGTH: usize = 300;

/// A JSON-RPC reply.
#[derive(Deserialize)]
pub(crate) struct Reply {
    id: Option<Value>,
    /// `None` if the field is missing, which is not the same as null.
    #[serde(default, deserialize_with = "crate::jsonrpc::framing::present")]
    result: Option<Box<RawValue>>,
    error: Option<RpcError>,
}

impl Reply {
    pub(crate) fn into_result(self) -> Result<Box<RawValue>, RpcError> {
        self.error.map_or_else(|| Ok(self.result.unwrap_or_default()), Err)
    }

    /// Some providers send an error object with no reply around it.
    fn parse(text: &[u8]) -> Option<Self> {
        // serde would read an array as a struct, too.
        let text = Some(text).filter(|text| text.trim_ascii_start().starts_with(b"{"))?;
        let reply: Self = serde_json::from_slice(text).ok()?;
        if reply.result.is_some() || reply.error.is_some() {
            return Some(reply);
        }
        Some(Self { error: Some(serde_json::from_slice(text).ok()?), ..reply })
    }

    fn has_id(&self, id: u64) -> bool {
        self.id.as_ref().is_some_and(|own| {
            *own == id || own.as_str().is_some_and(|text| text.parse() == Ok(id))
        })
    }
}

/// What came back over either transport.
pub(super) struct Response {
    status: StatusCode,
    retry_after: Option<Duration>,
    body: Vec<u8>,
}

/// `Retry-After` has a number of seconds, or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until_date = || {
        let left = httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now());
        Some(left.unwrap_or_default().as_secs_f64())
    };
    pause_of(text.parse().ok().or_else(until_date)?)
}

impl Response {
    pub(super) fn new(status: StatusCode, headers: &HeaderMap, body: Vec<u8>) -> Self {
        Self { status, retry_after: retry_after(headers), body }
    }

    /// An outcome for each of these ids, or the failure of the request as a whole. The response took `delay` to come.
    pub(super) fn outcomes(
        &self,
        ids: Range<u64>,
        delay: Duration,
        secrets: &Secrets,
    ) -> Result<Vec<Outcome>, Failure> {
        let is_batch = ids.end - ids.start > 1;
        match Reply::parse(&self.body) {
            Some(reply) if !is_batch => {
                Ok(vec![self.outcome(Some(reply), ids.start, delay, secrets)])
            }
            Some(Reply { error: Some(error), .. }) => Err(self.failure(error, delay, secrets)),
            _ => {
                let items: Vec<&RawValue> =
                    serde_json::from_slice(&self.body).map_err(|_| self.no_reply(secrets))?;
                let mut replies: Vec<_> =
                    items.iter().filter_map(|item| Reply::parse(item.get().as_bytes())).collect();
                // A node that refuses a batch may do so in a list of one error.
                if let [Reply { error: Some(error), .. }] = &replies[..] {
                    return Err(self.failure(error.clone(), delay, secrets));
                }
                let outcome = |id| {
                    let at = replies.iter().position(|reply| reply.has_id(id));
                    self.outcome(at.map(|at| replies.swap_remove(at)), id, delay, secrets)
                };
                Ok(ids.map(outcome).collect())
            }
        }
    }

    fn outcome(
        &self,
        reply: Option<Reply>,
        id: u64,
        delay: Duration,
        secrets: &Secrets,
    ) -> Outcome {
        match reply {
            Some(Reply { error: Some(error), .. }) => Err(self.failure(error, delay, secrets)),
            Some(reply) if self.status.is_success() && reply.has_id(id) => {
                Ok(reply.result.unwrap_or_default())
            }
            _ => Err(self.no_reply(secrets)),
        }
    }

    fn failure(&self, error: RpcError, delay: Duration, secrets: &Secrets) -> Failure {
        let kind = Kind::of_error(&error, self.status.as_u16(), self.retry_after, delay);
        let error = RpcError {
            code: error.code,
            message: secrets.strike_from(&error.message),
            data: error.data.map(|data| secrets.strike_from_json(data)),
        };
        Failure { error: ClientError::Answered(error), kind }
    }

    fn no_reply(&self, secrets: &Secrets) -> Failure {
        // Secrets are struck out before the text is cut, since a cut could hide one.
        let start = String::from_utf8_lossy(&self.body[..self.body.len().min(16 * QUOTED_LENGTH)]);
        let text = secrets.strike_from(&start);
        let text: String = text.chars().take(QUOTED_LENGTH).collect();
        let words: Vec<_> = text
            .split(|it: char| it.is_whitespace() || it.is_control())
            .filter(|it| !it.is_empty())
            .collect();
        let status = self.status.as_u16();
        Failure {
            error: ClientError::NoReply { status, text: words.join(" ") },
            kind: Kind::of_status(status, self.retry_after),
        }
    }
}
