//! Why a request failed, and whether another try may help.

use std::time::Duration;

use serde_json::Value;

use crate::{BadProxy, Interrupted, RpcError};

/// EIP-1474's "limit exceeded", and the codes with which Alchemy, QuickNode and Cloudflare throttle.
const THROTTLING_CODES: [i64; 8] = [429, 1008, -32005, -32007, -32012, -32016, -32029, -32055];
const THROTTLING_WORDS: [&str; 6] = [
    "rate limit",
    "rate exceeded",
    "too many requests",
    "request limit",
    "credits limited",
    "concurrent requests",
];

/// Providers use the throttling codes for a request that is too large, too.
const SIZE_WORDS: [&str; 5] = ["range", "results", "too large", "too big", "response size"];

/// A node that does not have a block says so with one of these subjects and one of these predicates.
const LAG_SUBJECTS: [&str; 3] = ["header", "block", "resource"];
const LAG_PREDICATES: [&str; 4] = ["not found", "not be found", "unknown block", "outofrange"];

/// A node that throttles says so within this time. A later answer with the same code is about a
/// limit on the request's own work, which a second try would only meet again.
const THROTTLING_TIME: Duration = Duration::from_secs(3);

/// Why a request has no result. No part of a URL's secret and no header's value is in it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ClientError {
    /// The node answered with an error, whose text is the node's own.
    #[error("{0}")]
    Answered(RpcError),
    /// The node's response is no JSON-RPC reply to the request.
    #[error("it gave HTTP status {status} and no JSON-RPC reply{}{text}", if text.is_empty() { "" } else { ": " })]
    NoReply {
        /// The HTTP status.
        status: u16,
        /// The start of the response's body.
        text: String,
    },
    /// The node's result is not of the form that this method has.
    #[error("its node's answer to {0} is malformed")]
    Malformed(String),
    /// No answer came, for this reason.
    #[error("{0}")]
    Unreachable(String),
    /// The URL is not one.
    #[error("it is not a URL that starts with http://, https://, ws:// or wss://")]
    BadUrl,
    /// A header line is not one.
    #[error("a header must be `Name: value`, in ASCII")]
    BadHeader,
    /// The proxy that is set for it cannot be used.
    #[error("{0}")]
    BadProxy(#[from] BadProxy),
}

/// A try that failed.
#[derive(Clone)]
pub(super) struct Failure {
    pub error: ClientError,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Another try at the same URL would end the same way.
    Final,
    /// The connection or the server failed.
    Broken,
    /// The node lacks the block. Behind a load balancer, the next try may reach a node that has it.
    Lagging,
    /// The node asks for fewer requests, and may say how long to pause.
    Throttled(Option<Duration>),
    /// The request was given up before it was sent.
    Abandoned,
}

fn has_any(message: &str, phrases: &[&str]) -> bool {
    let message = message.to_lowercase();
    phrases.iter().any(|phrase| message.contains(phrase))
}

impl RpcError {
    /// Whether another node asks its client to slow down.
    pub fn is_rate_limit(&self) -> bool {
        !self.is_revert()
            && (THROTTLING_CODES.contains(&self.code) || has_any(&self.message, &THROTTLING_WORDS))
    }

    fn is_about_missing_block(&self) -> bool {
        let says = |words| has_any(&self.message, words);
        // The name of an unknown method may have "block" in it.
        !self.is_revert() && says(&LAG_SUBJECTS[..]) && says(&LAG_PREDICATES) && !says(&["method"])
    }

    /// A contract chooses its revert reason, so the words of one tell nothing about the node.
    fn is_revert(&self) -> bool {
        self.code == crate::jsonrpc::REVERTED || has_any(&self.message, &["revert"])
    }

    /// Whether the limit is on this one request. pila's own limits are, unless their text says to try again.
    fn is_about_size(&self) -> bool {
        let is_pilas =
            self.message.starts_with("limit exceeded: ") && !self.message.contains("try again");
        (is_pilas || has_any(&self.message, &SIZE_WORDS))
            && !has_any(&self.message, &THROTTLING_WORDS)
    }

    /// The pause that Infura asks for in an error's data.
    fn backoff(&self) -> Option<Duration> {
        let data = self.data.as_ref()?;
        let seconds = data["rate"].get("backoff_seconds").or(data.get("backoff_seconds"));
        pause_of(seconds.and_then(Value::as_f64)?)
    }
}

/// `None` for a negative number. A huge one is cut, so that it can be added to an instant.
pub(super) fn pause_of(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds.clamp(-1.0, u32::MAX.into())).ok()
}

impl ClientError {
    /// Whether the node turned down the request itself, and was not merely down or throttling.
    pub(crate) fn is_refusal(&self) -> bool {
        match self {
            Self::Answered(error) => !error.is_rate_limit(),
            Self::NoReply { status, .. } => !matches!(status, 429 | 502..),
            Self::Malformed(_) => true,
            _ => false,
        }
    }

    /// Whether the node says that it lacks the request's block.
    pub(crate) fn is_lag(&self) -> bool {
        matches!(self, Self::Answered(error) if error.is_about_missing_block())
    }
}

impl Kind {
    /// What an HTTP status and a `Retry-After` header say by themselves.
    pub(super) fn of_status(status: u16, retry_after: Option<Duration>) -> Self {
        match status {
            429 => Self::Throttled(retry_after),
            400.. if retry_after.is_some() => Self::Throttled(retry_after),
            // A success whose body is no reply was cut short, or came from a proxy.
            200..300 | 408 | 500.. => Self::Broken,
            _ => Self::Final,
        }
    }

    /// The kind of an error that came this long after its request, in a response with this status.
    pub(super) fn of_error(
        error: &RpcError,
        status: u16,
        retry_after: Option<Duration>,
        delay: Duration,
    ) -> Self {
        let pause = retry_after.max(error.backoff());
        let is_plausible = pause.is_some() || (delay < THROTTLING_TIME && !error.is_about_size());
        if status == 429 || (error.is_rate_limit() && is_plausible) {
            Self::Throttled(pause)
        } else if error.is_about_missing_block() {
            Self::Lagging
        } else if status < 300 {
            Self::Final
        } else {
            Self::of_status(status, pause)
        }
    }
}

impl Failure {
    pub(super) fn broken(cause: impl Into<String>) -> Self {
        Self { error: ClientError::Unreachable(cause.into()), kind: Kind::Broken }
    }

    pub(super) fn for_good(cause: impl Into<String>) -> Self {
        Self { kind: Kind::Final, ..Self::broken(cause) }
    }
}

impl From<Interrupted> for Failure {
    fn from(cause: Interrupted) -> Self {
        Self { kind: Kind::Abandoned, ..Self::broken(cause.to_string()) }
    }
}

/// The cause is put in our own words, because ureq's may repeat the URL.
impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        const BAD_TLS: &str = "its certificate or its encryption is not accepted";
        match error {
            ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                Self::for_good(BAD_TLS)
            }
            ureq::Error::Rustls(_) | ureq::Error::Tls(_) => Self::for_good(BAD_TLS),
            ureq::Error::Io(error) => {
                Self::broken(format!("the connection failed ({})", error.kind()))
            }
            ureq::Error::Timeout(_) => Self::broken("it did not answer in time"),
            ureq::Error::HostNotFound => Self::broken("its host was not found"),
            ureq::Error::BodyExceedsLimit(limit) => {
                Self::for_good(format!("its reply is over {} MiB", limit >> 20))
            }
            _ => Self::broken("the connection failed"),
        }
    }
}
