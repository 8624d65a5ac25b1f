//! One HTTP request.

use std::{io, net::TcpStream, sync::Arc};

use axum::{
    body,
    body::Body,
    extract::{FromRequestParts, Request, WebSocketUpgrade},
    http::{HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use tokio_util::{io::ReaderStream, sync::CancellationToken};

use super::{connections::Connection, query};
use crate::{
    Event, Node, RpcError,
    interrupt::Caller,
    jsonrpc::{Answer, anonymous_failure},
    limits,
    node::Protocol,
};

impl Connection {
    pub(super) async fn respond(self: Arc<Self>, request: Request) -> Response {
        let server = &self.server;
        if let Some(reason) = server.guard.refusal(request.headers()) {
            server.node.shared.emit(Event::Warning(reason.clone()));
            return failure(StatusCode::FORBIDDEN, &RpcError::new(-32600, reason));
        }
        let origin =
            request.headers().get(header::ORIGIN).filter(|_| !server.guard.omits_cors).cloned();
        let asked_headers = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
        let mut response = match *request.method() {
            Method::POST => self.answer(request.into_body()).await,
            Method::OPTIONS => StatusCode::NO_CONTENT.into_response(),
            Method::GET
                if self.protocol == Protocol::Neo
                    && !request.headers().contains_key(header::UPGRADE)
                    && let Some(query) = request.uri().query() =>
            {
                match query::request(query, request.headers()) {
                    Ok(text) => self.answer(text.into()).await,
                    Err(error) => failure(StatusCode::BAD_REQUEST, &error),
                }
            }
            _ => match WebSocketUpgrade::from_request_parts(&mut request.into_parts().0, &()).await
            {
                Ok(upgrade) => upgrade
                    .max_message_size(server.guard.request_size())
                    .max_frame_size(server.guard.request_size())
                    .on_upgrade(move |socket| async move {
                        self.server.clone().serve_messages(socket, self.protocol).await
                    }),
                Err(_) => {
                    let error = RpcError::new(-32600, "send JSON-RPC by POST or over WebSocket");
                    failure(StatusCode::METHOD_NOT_ALLOWED, &error)
                }
            },
        };
        if let Some(origin) = origin {
            let headers = response.headers_mut();
            headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
            headers
                .extend(asked_headers.map(|asked| (header::ACCESS_CONTROL_ALLOW_HEADERS, asked)));
            headers
                .insert("access-control-allow-private-network", HeaderValue::from_static("true"));
            headers.insert(header::VARY, HeaderValue::from_static("origin"));
        }
        response
    }

    async fn answer(&self, body: Body) -> Response {
        let Ok(text) = body::to_bytes(body, self.server.guard.request_size()).await else {
            let error = RpcError::limit(format_args!(
                "a request may have {} MiB",
                limits::REQUEST_SIZE >> 20
            ));
            return failure(StatusCode::PAYLOAD_TOO_LARGE, &error);
        };
        let server = &self.server;
        let protocol = self.protocol;
        // hyper drops this future when the client closes the connection.
        let abandoned = CancellationToken::new();
        let _on_drop = abandoned.clone().drop_guard();
        let socket = self.own_socket.clone();
        let has_left = move || abandoned.is_cancelled() || socket.as_deref().is_some_and(is_closed);
        let load = server.load.clone();
        let job = move |node: &Node| {
            let caller = Caller::remote(has_left, load);
            node.answer(protocol, &text, caller, None, limits::HTTP_REPLY_SIZE)
        };
        match if self.own_socket.is_some() { server.work_here(job) } else { server.work(job).await }
        {
            Ok(Answer::Short(bytes)) => json(bytes.into()),
            Ok(Answer::Long(file)) => json(Body::from_stream(ReaderStream::with_capacity(
                tokio::fs::File::from(file),
                1 << 18,
            ))),
            Err(error) => failure(StatusCode::INTERNAL_SERVER_ERROR, &error),
        }
    }
}

/// Whether the peer has closed a non-blocking socket.
fn is_closed(socket: &TcpStream) -> bool {
    match socket.peek(&mut [0]) {
        Ok(unread) => unread == 0,
        Err(error) => {
            !matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
        }
    }
}

fn json(body: Body) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body).into_response()
}

fn failure(status: StatusCode, error: &RpcError) -> Response {
    (status, json(anonymous_failure(error).into())).into_response()
}
