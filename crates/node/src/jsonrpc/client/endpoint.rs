//! One URL: its transport and its pacer.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use serde_json::{Value, json};
use ureq::http::{HeaderMap, Uri};

use super::{
    Call, ClientError, ClientSettings, Failure, Kind, Outcome, Retries, Secrets,
    http::{self, Http},
    pacer::Pacer,
    websocket::{self, WebSockets},
};
use crate::jsonrpc::is_local_host;

pub(super) struct Endpoint {
    url: String,
    transport: Transport,
    pacer: Pacer,
    takes_batches: AtomicBool,
}

enum Transport {
    Http(Http),
    /// With the next request's id. A socket's messages are paired only by their ids.
    WebSocket(Box<WebSockets>, AtomicU64),
}

/// Gives a URL that has no scheme `https`, since it may hold a key. A host that cannot have a public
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

impl Endpoint {
    pub(super) fn new(
        url: &str,
        headers: &HeaderMap,
        settings: &ClientSettings,
    ) -> Result<Self, ClientError> {
        let url = with_scheme(url);
        let uri: Uri = url.parse().map_err(|_| ClientError::BadUrl)?;
        let timeout = settings.timeout;
        let (transport, connections) = match uri.host().and(uri.scheme_str()) {
            Some("http" | "https") => {
                (Transport::Http(Http::new(uri, headers.clone(), timeout)?), http::CONNECTIONS)
            }
            Some("ws" | "wss") => {
                let sockets = WebSockets::new(uri, headers.clone(), timeout)?;
                (Transport::WebSocket(sockets.into(), AtomicU64::new(1)), websocket::CONNECTIONS)
            }
            _ => return Err(ClientError::BadUrl),
        };
        Ok(Self {
            url,
            transport,
            pacer: Pacer::new(connections),
            takes_batches: AtomicBool::new(true),
        })
    }

    pub(super) fn url(&self) -> &str {
        &self.url
    }

    pub(super) fn has_url(&self, url: &str) -> bool {
        with_scheme(url).trim_end_matches('/') == self.url.trim_end_matches('/')
    }

    pub(super) fn is_ready(&self) -> bool {
        self.pacer.is_ready()
    }

    pub(super) fn takes_batches(&self) -> bool {
        self.takes_batches.load(Ordering::Relaxed)
    }

    pub(super) fn stop_batching(&self) {
        self.takes_batches.store(false, Ordering::Relaxed);
    }

    /// Sends one call or a batch, once, and gives an outcome for each call.
    pub(super) fn send(
        &self,
        calls: &[Call<'_>],
        retries: &mut Retries<'_>,
        secrets: &Secrets,
    ) -> Result<Vec<Outcome>, Failure> {
        let permit = self.pacer.admit(calls.len(), retries)?;
        let first_id = match &self.transport {
            Transport::Http(_) => 1,
            Transport::WebSocket(_, next_id) => {
                next_id.fetch_add(calls.len() as u64, Ordering::Relaxed)
            }
        };
        let ids = first_id..first_id + calls.len() as u64;
        let request = |(id, (method, params)): (u64, &Call<'_>)| json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        let body = match &ids.clone().zip(calls).map(request).collect::<Vec<Value>>()[..] {
            [single] => single.to_string(),
            batch => json!(batch).to_string(),
        };
        let response = match &self.transport {
            Transport::Http(http) => http.exchange(&body),
            Transport::WebSocket(sockets, _) => sockets.exchange(body, secrets),
        };
        let outcomes = response.and_then(|it| it.outcomes(ids, permit.sent_at.elapsed(), secrets));

        let is_setback =
            |failure: &&Failure| matches!(failure.kind, Kind::Throttled(_) | Kind::Broken);
        let setbacks: Vec<_> = match &outcomes {
            Ok(outcomes) => {
                outcomes.iter().filter_map(|it| it.as_ref().err()).filter(is_setback).collect()
            }
            Err(failure) => vec![failure; calls.len()],
        };
        if setbacks.len() < calls.len() {
            permit.record_accepted(calls.len() - setbacks.len());
        }
        setbacks.iter().for_each(|failure| permit.record_failure(failure, retries.settings));
        outcomes
    }
}
