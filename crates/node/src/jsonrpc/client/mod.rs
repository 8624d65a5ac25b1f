//! A JSON-RPC client for one node or provider. Its URLs and headers may hold keys, so they appear in no error.
//!
//! A request takes the next [`Endpoint`], waits for that endpoint's pacer, and goes out over HTTP or WebSocket.
//! [`Retries`] decides what follows a failure.
//!
//! alloy's transports are not used. They are asynchronous, where the EVM reads state from blocking threads, and would
//! add a second HTTP client to the build. Their retry layer also pauses each request alone, so that the other
//! requests keep running into the limit.

mod endpoint;
mod failure;
mod http;
mod pacer;
mod replies;
mod retries;
mod secrets;
mod settings;
mod websocket;

use std::{
    str::FromStr,
    sync::atomic::{AtomicU64, Ordering},
    thread,
    time::Duration,
};

use endpoint::Endpoint;
pub use failure::ClientError;
use failure::{Failure, Kind};
pub(crate) use http::agent;
pub(crate) use replies::Reply;
pub(crate) use retries::OnLag;
use retries::Retries;
use secrets::Secrets;
use serde::de::DeserializeOwned;
use serde_json::{Value, value::RawValue};
pub use settings::{ClientSettings, Pacing};

/// A method and its parameters.
pub(crate) type Call<'a> = (&'a str, &'a Value);

type Outcome = Result<Box<RawValue>, Failure>;

/// Talks to another node, over HTTP or WebSocket, with or without TLS. It follows no redirects.
pub struct Client {
    /// Never empty.
    endpoints: Vec<Endpoint>,
    settings: ClientSettings,
    secrets: Secrets,
    /// Counts requests. The count picks a request's first endpoint, and is its place in that endpoint's queue.
    requests: AtomicU64,
}

impl Client {
    /// Each try may take `timeout`. A transient failure is tried again up to `retries` times,
    /// but not once twice the time-out has gone by.
    pub fn new(url: &str, timeout: Duration, retries: u32) -> Result<Self, ClientError> {
        let settings = ClientSettings { timeout, retries: Some(retries), ..Default::default() };
        Self::with_settings(&[url], settings)
    }

    /// A client that takes turns between URLs of the same chain, and tries the next one after a failure.
    pub fn with_settings(urls: &[&str], settings: ClientSettings) -> Result<Self, ClientError> {
        let headers = settings.parse_headers()?;
        let endpoints = urls.iter().map(|url| Endpoint::new(url, &headers, &settings));
        let endpoints = endpoints.collect::<Result<Vec<_>, _>>()?;
        if endpoints.is_empty() {
            return Err(ClientError::BadUrl);
        }
        let secrets = Secrets::new(endpoints.iter().map(Endpoint::url), &headers);
        Ok(Self { endpoints, settings, secrets, requests: AtomicU64::new(0) })
    }

    /// [`Self::with_settings`] for a fork's URLs. A URL may end in `@` and the number of the block to fork; the
    /// first that does decides it.
    pub(crate) fn with_block<N: FromStr>(
        urls: &[&str],
        settings: ClientSettings,
    ) -> Result<(Self, Option<N>), ClientError> {
        let (urls, numbers): (Vec<_>, Vec<_>) = urls.iter().copied().map(split_block).unzip();
        Ok((Self::with_settings(&urls, settings)?, numbers.into_iter().flatten().next()))
    }

    /// A client for each of the URLs, which tries a request once, for at most `timeout`.
    pub(crate) fn each_without_retries(&self, timeout: Duration) -> impl Iterator<Item = Self> {
        let timeout = timeout.min(self.settings.timeout);
        let settings = ClientSettings { timeout, retries: Some(0), ..self.settings.clone() };
        let single = move |it: &Endpoint| Self::with_settings(&[it.url()], settings.clone()).ok();
        self.endpoints.iter().filter_map(single)
    }

    pub(crate) fn has_url(&self, url: &str) -> bool {
        self.endpoints.iter().any(|endpoint| endpoint.has_url(url))
    }

    pub(crate) fn urls_without_keys(&self) -> Vec<String> {
        self.endpoints.iter().map(|endpoint| secrets::without_keys(endpoint.url())).collect()
    }

    pub(crate) fn has_several_urls(&self) -> bool {
        self.endpoints.len() > 1
    }

    /// Whether a result repeats a key from a URL or a header.
    pub(crate) fn holds_key(&self, result: &RawValue) -> bool {
        self.secrets.has_key_in(result.get())
    }

    /// Calls a method.
    pub fn request(&self, method: &str, params: Value) -> Result<Value, ClientError> {
        serde_json::from_str(self.request_raw(method, params)?.get())
            .map_err(|error| ClientError::Unreachable(format!("its reply cannot be read: {error}")))
    }

    /// The same with the result as text, which may nest deeper than a [`Value`] is parsed.
    pub fn request_raw(&self, method: &str, params: Value) -> Result<Box<RawValue>, ClientError> {
        self.call((method, &params), OnLag::Fail)
    }

    pub(crate) fn call(&self, call: Call<'_>, on_lag: OnLag) -> Result<Box<RawValue>, ClientError> {
        self.call_until_done(call, self.new_retries(on_lag))
    }

    /// Calls a method, and parses its result.
    pub(crate) fn call_parsed<T: DeserializeOwned>(
        &self,
        method: &str,
        params: &Value,
        on_lag: OnLag,
    ) -> Result<T, ClientError> {
        self.parse(method, &self.call((method, params), on_lag)?)
    }

    /// A result that repeats the URL's key is a provider's message, not data, and must reach neither a fork's
    /// cache nor a client.
    pub(crate) fn parse<T: DeserializeOwned>(
        &self,
        method: &str,
        result: &RawValue,
    ) -> Result<T, ClientError> {
        let parsed = serde_json::from_str(result.get()).ok().filter(|_| !self.holds_key(result));
        parsed.ok_or_else(|| ClientError::Malformed(method.to_owned()))
    }

    /// Makes the calls as one batch, and returns a result for each. Calls that fail in the batch are tried again
    /// one by one, in parallel, as are all calls to a node that takes no batches.
    pub(crate) fn call_together<const N: usize>(
        &self,
        calls: [Call<'_>; N],
        on_lag: OnLag,
    ) -> [Result<Box<RawValue>, ClientError>; N] {
        let mut retries = self.new_retries(on_lag);
        let endpoint = retries.next_endpoint(&self.endpoints);
        let mut batched = Vec::new();
        let mut was_batch_refused = false;
        if endpoint.takes_batches() {
            match self.send_batch(endpoint, &calls, &mut retries) {
                Ok(outcomes) => batched = outcomes,
                Err(failure) if failure.error.is_refusal() => was_batch_refused = true,
                Err(failure) => batched = vec![Err(failure); N],
            }
        }
        let finish = |call: Call<'_>, outcome: Option<Outcome>, mut retries: Retries<'_>| {
            if let Some(Err(failure)) = outcome {
                retries.pause_after(failure)?;
            }
            self.call_until_done(call, retries)
        };
        let mut batched = batched.into_iter();
        let results = thread::scope(|scope| {
            let started = calls.map(|call| match batched.next() {
                Some(Ok(result)) => Ok(result),
                outcome => {
                    let retries = retries.clone();
                    Err(scope.spawn(move || finish(call, outcome, retries)))
                }
            });
            let broke_off = |_| Err(ClientError::Unreachable("the request broke off".to_owned()));
            started.map(|result| result.or_else(|thread| thread.join().unwrap_or_else(broke_off)))
        });
        if was_batch_refused && results.iter().all(Result::is_ok) {
            endpoint.stop_batching();
        }
        results
    }

    /// A batch that is throttled as a whole is sent once more, but no more than that: the node's limit may be
    /// lower than the batch's length.
    fn send_batch(
        &self,
        endpoint: &Endpoint,
        calls: &[Call<'_>],
        retries: &mut Retries<'_>,
    ) -> Result<Vec<Outcome>, Failure> {
        match endpoint.send(calls, retries, &self.secrets) {
            Err(failure)
                if matches!(failure.kind, Kind::Throttled(_)) && !self.has_several_urls() =>
            {
                retries
                    .pause_after(failure)
                    .map_err(|error| Failure { error, kind: Kind::Abandoned })?;
                endpoint.send(calls, retries, &self.secrets)
            }
            outcomes => outcomes,
        }
    }

    fn new_retries(&self, on_lag: OnLag) -> Retries<'_> {
        let ticket = self.requests.fetch_add(1, Ordering::Relaxed);
        Retries::new(&self.settings, ticket, self.endpoints.len(), on_lag)
    }

    fn call_until_done(
        &self,
        call: Call<'_>,
        mut retries: Retries<'_>,
    ) -> Result<Box<RawValue>, ClientError> {
        loop {
            let endpoint = retries.next_endpoint(&self.endpoints);
            match endpoint
                .send(&[call], &mut retries, &self.secrets)
                .and_then(|mut it| it.remove(0))
            {
                Ok(result) => return Ok(result),
                Err(failure) => retries.pause_after(failure)?,
            }
        }
    }
}

fn split_block<N: FromStr>(url: &str) -> (&str, Option<N>) {
    let numbered = url.rsplit_once('@').and_then(|(url, number)| Some((url, number.parse().ok()?)));
    numbered.map_or((url, None), |(url, number)| (url, Some(number)))
}
