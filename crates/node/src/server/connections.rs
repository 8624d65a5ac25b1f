//! Accepting connections, and choosing the thread that serves each.
//!
//! Handing a request to another thread and back takes more CPU than most requests do. HTTP/1 has one
//! request at a time, so a connection with a thread of its own can answer in place and hold up nobody.

use std::{
    convert::Infallible,
    io,
    io::{Read, Write},
    net,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{body::Body, serve::Listener};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    net::{TcpListener, TcpStream},
    runtime,
    sync::Semaphore,
    task::JoinSet,
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Server;
use crate::{Event, RpcError, jsonrpc::anonymous_failure, node::Protocol};

/// On each port. Further connections share one thread, as each of these takes a few descriptors.
const OWN_THREADS: usize = 8;

/// Descriptors that connections must leave for the store, long replies, a fork's requests, a
/// cluster's peers, and the event loops of connections that have their own thread.
const RESERVED_DESCRIPTORS: u64 = 128;

/// While connections are being turned away, the node says so this often.
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

/// Raises the soft limit on open files, and returns how many connections fit in it.
pub(super) fn capacity() -> io::Result<usize> {
    let descriptors = rlimit::increase_nofile_limit(1 << 20)?.min(1 << 20);
    Ok((descriptors - RESERVED_DESCRIPTORS.min(descriptors / 2)) as usize)
}

const TOO_MANY_CONNECTIONS: &str = "the node is at its limit of open files, and takes no more connections; \
    close some, or start it with a higher `ulimit -Hn`";

/// Tells a client why it is not served, without waiting for it.
fn turn_away(stream: TcpStream) -> io::Result<()> {
    let mut stream = stream.into_std()?;
    let body = anonymous_failure(&RpcError::limit(TOO_MANY_CONNECTIONS));
    let head =
        "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\nConnection: close";
    stream
        .write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    // Closing with the request unread would reset the connection, and may discard the reply.
    stream.read(&mut [0; 1 << 14]).map(drop)
}

pub(super) struct Connection {
    pub server: Arc<Server>,
    pub protocol: Protocol,
    /// A second handle on the socket, if the connection has its own thread. hyper is not polled
    /// while a request runs there, so only the socket can tell that the client has left.
    pub own_socket: Option<Arc<net::TcpStream>>,
    /// Tells when the last user has let go, which may be a WebSocket that outlives HTTP.
    _in_use: DropGuard,
}

impl Server {
    /// Until the node stops, and its connections have closed.
    pub(super) async fn accept(self: Arc<Self>, mut listener: TcpListener, protocol: Protocol) {
        let threads = Arc::new(Semaphore::new(OWN_THREADS));
        let mut open = JoinSet::new();
        let mut warned_at: Option<Instant> = None;
        while let Some((stream, _)) =
            self.stopping.run_until_cancelled(Listener::accept(&mut listener)).await
        {
            while open.try_join_next().is_some() {}
            let Ok(descriptor) = self.connections.clone().try_acquire_owned() else {
                turn_away(stream).ok();
                if warned_at.is_none_or(|time| time.elapsed() > WARNING_INTERVAL) {
                    warned_at = Some(Instant::now());
                    self.node.shared.emit(Event::Warning(TOO_MANY_CONNECTIONS.to_owned()));
                }
                continue;
            };
            stream.set_nodelay(true).ok();
            let server = self.clone();
            match threads.clone().try_acquire_owned() {
                Ok(thread) => open.spawn_blocking(move || {
                    server.serve_on_this_thread(stream, protocol).ok();
                    drop((thread, descriptor));
                }),
                Err(_) => open.spawn(async move {
                    server.serve_connection(stream, protocol, None).await;
                    drop(descriptor);
                }),
            };
        }
        drop(listener);
        while open.join_next().await.is_some() {}
    }

    fn serve_on_this_thread(
        self: Arc<Self>,
        stream: TcpStream,
        protocol: Protocol,
    ) -> io::Result<()> {
        let stream = stream.into_std()?;
        let own_socket = Some(Arc::new(stream.try_clone()?));
        runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
            // A spawned task that wakes itself runs again without a system call, unlike this future.
            let serving = self.serve_connection(TcpStream::from_std(stream)?, protocol, own_socket);
            Ok(tokio::spawn(serving).await?)
        })
    }

    async fn serve_connection(
        self: Arc<Self>,
        stream: TcpStream,
        protocol: Protocol,
        own_socket: Option<Arc<net::TcpStream>>,
    ) {
        let stopping = self.stopping.child_token();
        let released = CancellationToken::new();
        let _in_use = released.clone().drop_guard();
        let connection = Arc::new(Connection { server: self, protocol, own_socket, _in_use });
        let service = service_fn(move |request: hyper::Request<Incoming>| {
            let response = connection.clone().respond(request.map(Body::new));
            async { Ok::<_, Infallible>(response.await) }
        });
        {
            let http = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
            let mut http = pin!(http.with_upgrades());
            if stopping.run_until_cancelled(http.as_mut()).await.is_none() {
                http.as_mut().graceful_shutdown();
                http.await.ok();
            }
        }
        stopping.run_until_cancelled(released.cancelled()).await;
    }
}
