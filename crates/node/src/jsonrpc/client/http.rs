//! Requests over HTTP and HTTPS.

use std::{io::Read, sync::Arc, time::Duration};

use ureq::{
    Agent, Proxy,
    config::Config,
    http::{HeaderMap, Uri, header::CONTENT_TYPE},
    tls::{RootCerts, TlsConfig},
};

use super::{Failure, replies::Response};
use crate::{BadProxy, jsonrpc::proxy, limits};

/// The most requests in flight to one URL.
pub(super) const CONNECTIONS: usize = 64;

pub(super) const USER_AGENT: &str = concat!("pila/", env!("CARGO_PKG_VERSION"));

pub(super) struct Http {
    agent: Agent,
    uri: Uri,
    headers: HeaderMap,
}

/// Follows no redirects, and takes any status as an answer.
pub(super) fn config(proxy: Option<Proxy>, timeout: Duration) -> Config {
    // The other provider adds post-quantum key exchange, and minutes of C to every build.
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider);
    Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .timeout_global(Some(timeout))
        .max_redirects(0)
        .http_status_as_error(false)
        .max_idle_connections(CONNECTIONS)
        .max_idle_connections_per_host(CONNECTIONS)
        .user_agent(USER_AGENT)
        .build()
}

/// An HTTP agent for one URL's host.
pub(crate) fn agent(url: &Uri, timeout: Duration) -> Result<Agent, BadProxy> {
    Ok(config(proxy::for_url(url)?, timeout).into())
}

impl Http {
    pub(super) fn new(uri: Uri, headers: HeaderMap, timeout: Duration) -> Result<Self, BadProxy> {
        Ok(Self { agent: agent(&uri, timeout)?, uri, headers })
    }

    pub(super) fn exchange(&self, body: &str) -> Result<Response, Failure> {
        let mut request = self.agent.post(&self.uri);
        if !self.headers.contains_key(CONTENT_TYPE) {
            request = request.content_type("application/json");
        }
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let (head, body) = request.send(body)?.into_parts();
        // ureq's own limit counts the bytes before they are unzipped.
        let limit = limits::HELD_REPLY_SIZE as u64;
        let mut bytes = Vec::new();
        body.into_reader().take(limit + 1).read_to_end(&mut bytes).map_err(ureq::Error::from)?;
        if bytes.len() as u64 > limit {
            return Err(ureq::Error::BodyExceedsLimit(limit).into());
        }
        Ok(Response::new(head.status, &head.headers, bytes))
    }
}
