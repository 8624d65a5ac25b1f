//! Requests over WebSocket.
//!
//! A socket carries one request at a time, so the thread that sends also reads, and no other thread is needed. Sockets
//! are opened by ureq's connector, which gives them the same proxies and certificates as HTTP.

use std::{sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, de::IgnoredAny};
use tungstenite::{
    HandshakeError, Message, WebSocket,
    client::IntoClientRequest,
    protocol::{WebSocketConfig, frame::coding::CloseCode},
};
use ureq::{
    config::Config,
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header, uri::Scheme},
    unversioned::{
        resolver::{DefaultResolver, Resolver},
        transport::{
            ConnectionDetails, Connector, DefaultConnector, NextTimeout, TransportAdapter,
            time::Instant,
        },
    },
};

use super::{ClientError, Failure, Kind, Secrets, http, replies::Response};
use crate::{jsonrpc::proxy, limits};

/// The most sockets to one URL. Providers allow far fewer of them than of HTTP connections.
pub(super) const CONNECTIONS: usize = 8;

type Socket = WebSocket<TransportAdapter>;

pub(super) struct WebSockets {
    uri: Uri,
    /// The same with the scheme `http` or `https`, which the connector goes by.
    http_uri: Uri,
    headers: HeaderMap,
    config: Config,
    connector: Arc<DefaultConnector>,
    timeout: Duration,
    idle: Mutex<Vec<Socket>>,
}

impl WebSockets {
    pub(super) fn new(
        uri: Uri,
        mut headers: HeaderMap,
        timeout: Duration,
    ) -> Result<Self, ClientError> {
        let mut parts = uri.clone().into_parts();
        parts.scheme =
            Some(if uri.scheme_str() == Some("wss") { Scheme::HTTPS } else { Scheme::HTTP });
        let http_uri = Uri::from_parts(parts).map_err(|_| ClientError::BadUrl)?;
        if let Some((user_info, _)) = uri.authority().and_then(|it| it.as_str().rsplit_once('@')) {
            let value = format!("Basic {}", basic_credentials(user_info));
            headers
                .entry(header::AUTHORIZATION)
                .or_insert(value.parse().map_err(|_| ClientError::BadUrl)?);
        }
        headers.entry(header::USER_AGENT).or_insert(HeaderValue::from_static(http::USER_AGENT));
        let config = http::config(proxy::tunnel_for_url(&http_uri)?, timeout);
        Ok(Self {
            uri,
            http_uri,
            headers,
            config,
            connector: Arc::default(),
            timeout,
            idle: Mutex::default(),
        })
    }

    pub(super) fn exchange(&self, body: String, secrets: &Secrets) -> Result<Response, Failure> {
        let started = std::time::Instant::now();
        let time_left = || NextTimeout {
            after: self.timeout.saturating_sub(started.elapsed()).into(),
            ..NextTimeout::default()
        };
        let mut socket = match self.take_idle() {
            Some(socket) => socket,
            None => match self.handshake(self.connect(time_left)?) {
                Ok(socket) => socket,
                Err(tungstenite::Error::Http(refusal)) => {
                    let (head, body) = refusal.into_parts();
                    return Ok(Response::new(head.status, &head.headers, body.unwrap_or_default()));
                }
                Err(error) => return Err(error.into()),
            },
        };
        socket.get_mut().set_timeout(time_left());
        socket.send(Message::text(body))?;
        loop {
            let bytes = match socket.read()? {
                message @ (Message::Text(_) | Message::Binary(_)) => message.into_data(),
                Message::Close(Some(frame)) => {
                    let reason = secrets.strike_from(&frame.reason);
                    let failure = Failure::broken(format!(
                        "it closed the socket with code {}: {reason}",
                        frame.code
                    ));
                    let kind = if frame.code == CloseCode::Again {
                        Kind::Throttled(None)
                    } else {
                        failure.kind
                    };
                    return Err(Failure { kind, ..failure });
                }
                _ => continue,
            };
            if !is_notification(&bytes) {
                self.idle.lock().push(socket);
                return Ok(Response::new(StatusCode::OK, &HeaderMap::new(), bytes.into()));
            }
        }
    }

    /// A socket that has been closed, or has got any message while it was idle, is dropped.
    fn take_idle(&self) -> Option<Socket> {
        let mut idle = self.idle.lock();
        std::iter::from_fn(|| idle.pop())
            .find_map(|mut socket| socket.get_mut().get_mut().is_open().then_some(socket))
    }

    fn connect(
        &self,
        time_left: impl Fn() -> NextTimeout,
    ) -> Result<TransportAdapter, ureq::Error> {
        let resolver = DefaultResolver::default();
        let addrs = if self.config.proxy().is_none_or(ureq::Proxy::resolve_target) {
            resolver.resolve(&self.http_uri, &self.config, time_left())?
        } else {
            resolver.empty()
        };
        let connector = self.connector.clone();
        let run_connector = Arc::new(move |details: &ConnectionDetails<'_>| {
            connector.connect(details, None)?.ok_or(ureq::Error::ConnectionFailed)
        });
        let transport = run_connector(&ConnectionDetails {
            uri: &self.http_uri,
            addrs,
            config: &self.config,
            request_level: false,
            resolver: &resolver,
            now: Instant::now(),
            timeout: time_left(),
            current_time: Arc::new(Instant::now),
            run_connector: run_connector.clone(),
            register_shutdown: Arc::new(|_| Ok(())),
        })?;
        let mut stream = TransportAdapter::new(transport, Arc::new(Instant::now));
        stream.set_timeout(time_left());
        Ok(stream)
    }

    fn handshake(&self, stream: TransportAdapter) -> tungstenite::Result<Socket> {
        let mut request = self.uri.clone().into_client_request()?;
        request.headers_mut().extend(self.headers.clone());
        let limit = Some(limits::HELD_REPLY_SIZE);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        match tungstenite::client::client_with_config(request, stream, Some(config)) {
            Ok((socket, _)) => Ok(socket),
            Err(HandshakeError::Failure(error)) => Err(error),
            Err(HandshakeError::Interrupted(_)) => Err(tungstenite::Error::ConnectionClosed),
        }
    }
}

/// What HTTP's Basic scheme sends for the `user:password` of a URL.
pub(super) fn basic_credentials(user_info: &str) -> String {
    let mut bytes: Vec<u8> = percent_decode_str(user_info).collect();
    bytes.extend((!user_info.contains(':')).then_some(b':'));
    BASE64_STANDARD.encode(bytes)
}

fn is_notification(message: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Envelope {
        method: Option<IgnoredAny>,
        id: Option<IgnoredAny>,
    }
    message.starts_with(b"{")
        && serde_json::from_slice(message)
            .is_ok_and(|it: Envelope| it.method.is_some() && it.id.is_none())
}

impl From<tungstenite::Error> for Failure {
    fn from(error: tungstenite::Error) -> Self {
        match error {
            tungstenite::Error::Io(error) => ureq::Error::from(error).into(),
            tungstenite::Error::Capacity(_) => {
                ureq::Error::BodyExceedsLimit(limits::HELD_REPLY_SIZE as u64).into()
            }
            _ => Self::broken("its WebSocket connection failed"),
        }
    }
}
