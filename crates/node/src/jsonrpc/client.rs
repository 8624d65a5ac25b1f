//! A JSON-RPC client for one URL, which may hold a key and so appears in no error.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use ureq::{
    Agent,
    http::Uri,
    tls::{RootCerts, TlsConfig},
};

use super::{BadProxy, RpcError, is_local_host, proxy};
use crate::limits;

const FIRST_PAUSE: Duration = Duration::from_millis(100);

/// A node that throttles says so within this time. A later answer with the same code is about a
/// limit on the request's own work, which a second try would only meet again.
const THROTTLING_TIME: Duration = Duration::from_secs(3);

/// Talks to one other node, over HTTP or HTTPS. It follows no redirects.
pub struct Client {
    agent: Agent,
    url: String,
    timeout: Duration,
    retries: u32,
    retried: AtomicU64,
}

/// Why a request has no result.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// The node answered with an error, whose text is the node's own.
    #[error("{0}")]
    Answered(RpcError),
    /// No answer came, for this reason.
    #[error("{0}")]
    Unreachable(String),
    /// The URL is not one.
    #[error("it is not a URL that starts with http:// or https://")]
    BadUrl,
    /// The proxy that is set for it cannot be used.
    #[error("{0}")]
    BadProxy(#[from] BadProxy),
}

#[derive(Deserialize)]
pub(crate) struct Reply {
    result: Option<Box<RawValue>>,
    error: Option<RpcError>,
}

impl Reply {
    pub(crate) fn into_result(self) -> Result<Box<RawValue>, RpcError> {
        self.error.map_or_else(|| Ok(self.result.unwrap_or_default()), Err)
    }
}

/// An HTTP agent for one URL's host. It follows no redirects, and takes any status as an answer.
pub(crate) fn agent(url: &Uri, timeout: Duration) -> Result<Agent, BadProxy> {
    // The other provider adds post-quantum key exchange, and minutes of C to every build.
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider);
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy::for_url(url)?)
        .timeout_global(Some(timeout))
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent(concat!("pila/", env!("CARGO_PKG_VERSION")));
    Ok(config.build().into())
}

/// Returns a URL that has no scheme `https`, since it may hold a key. A host that cannot have a public
/// certificate gets `http`: this machine, or a name of one label such as a container's.
fn with_scheme(url: &str) -> String {
    let url = url.trim();
    if url.split(['/', '?']).next().is_some_and(|start| url[start.len()..].starts_with("//")) {
        return url.to_owned();
    }
    let plain = format!("http://{url}");
    let is_private = |host: &str| is_local_host(host) || !host.contains(['.', ':']);
    let is_plain = plain.parse::<Uri>().is_ok_and(|uri| uri.host().is_some_and(is_private));
    if is_plain { plain } else { format!("https://{url}") }
}

impl Client {
    /// Each try may take `timeout`. A transient failure is tried again up to `retries` times,
    /// but not once twice the time-out has gone by.
    pub fn new(url: &str, timeout: Duration, retries: u32) -> Result<Self, ClientError> {
        let url = with_scheme(url);
        let parsed: Uri = url.parse().map_err(|_| ClientError::BadUrl)?;
        if parsed.host().is_none() || !matches!(parsed.scheme_str(), Some("http" | "https")) {
            return Err(ClientError::BadUrl);
        }
        let agent = agent(&parsed, timeout)?;
        Ok(Self { agent, url, timeout, retries, retried: AtomicU64::new(0) })
    }

    /// A client for the same URL that tries each request once, for at most `timeout`.
    pub(crate) fn without_retries(&self, timeout: Duration) -> Result<Self, ClientError> {
        Self::new(&self.url, timeout.min(self.timeout), 0)
    }

    /// Whether this is its URL.
    pub(crate) fn has_url(&self, url: &str) -> bool {
        with_scheme(url).trim_end_matches('/') == self.url.trim_end_matches('/')
    }

    /// How many tries have failed and been made again.
    pub(crate) fn retried(&self) -> u64 {
        self.retried.load(Ordering::Relaxed)
    }

    /// Calls a method.
    pub fn request(&self, method: &str, params: Value) -> Result<Value, ClientError> {
        serde_json::from_str(self.request_raw(method, params)?.get())
            .map_err(|error| ClientError::Unreachable(format!("its reply cannot be read: {error}")))
    }

    /// The same with the result as text, which may nest deeper than a [`Value`] is parsed.
    pub fn request_raw(&self, method: &str, params: Value) -> Result<Box<RawValue>, ClientError> {
        let body =
            json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
        let start = Instant::now();
        let mut tries = 0;
        loop {
            match self.try_once(&body) {
                Err((_, true)) if tries < self.retries && start.elapsed() / 2 < self.timeout => {
                    thread::sleep(FIRST_PAUSE * (1 << tries.min(5)));
                    tries += 1;
                    self.retried.fetch_add(1, Ordering::Relaxed);
                }
                result => return result.map_err(|(error, _)| error),
            }
        }
    }

    /// An error comes with whether it is transient, and so worth another try.
    fn try_once(&self, body: &str) -> Result<Box<RawValue>, (ClientError, bool)> {
        let unreachable = |error| (ClientError::Unreachable(describe(error)), true);
        let sent_at = Instant::now();
        let request = self.agent.post(&self.url).content_type("application/json");
        let response = request.send(body).map_err(unreachable)?;
        let status = response.status();
        let is_transient = status.is_server_error() || status.as_u16() == 429;
        let body = response.into_body().into_with_config().limit(limits::HELD_REPLY_SIZE as u64);
        let text = body.read_to_vec().map_err(unreachable)?;
        match serde_json::from_slice(&text).map(Reply::into_result) {
            Ok(Err(error)) => {
                let is_transient =
                    is_transient || (error.is_rate_limit() && sent_at.elapsed() < THROTTLING_TIME);
                Err((ClientError::Answered(error), is_transient))
            }
            Ok(Ok(result)) if status.is_success() => Ok(result),
            _ => {
                let cause =
                    format!("it gave HTTP status {} and no JSON-RPC reply", status.as_u16());
                Err((ClientError::Unreachable(cause), is_transient))
            }
        }
    }
}

/// The cause of a failure in our own words, because ureq's may repeat the URL.
fn describe(error: ureq::Error) -> String {
    match error {
        ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::InvalidData => {
            "its certificate or its encryption is not accepted".to_owned()
        }
        ureq::Error::Io(error) => format!("the connection failed ({})", error.kind()),
        ureq::Error::Timeout(_) => "it did not answer in time".to_owned(),
        ureq::Error::HostNotFound => "its host was not found".to_owned(),
        ureq::Error::BodyExceedsLimit(limit) => format!("its reply is over {} MiB", limit >> 20),
        _ => "the connection failed".to_owned(),
    }
}
