//! Accepting connections, and choosing the thread that serves each.
//!
//! Handing a request to another thread and back takes more CPU than most requests do. HTTP/1 has one
//! request at a time, so a connection with a thread of its own can answer in place and hold up nobody.

use std::{convert::Infallible, io, pin::pin, sync::Arc};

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
use crate::rpc::Protocol;

/// On each port. Further connections share one thread, as each of these takes a few descriptors.
const OWN_THREADS: usize = 8;

pub(super) struct Connection {
    pub server: Arc<Server>,
    pub protocol: Protocol,
    pub has_own_thread: bool,
    /// Tells when the last user has let go, which may be a WebSocket that outlives HTTP.
    _in_use: DropGuard,
}

impl Server {
    /// Until the node stops, and its connections have closed.
    pub(super) async fn accept(self: Arc<Self>, mut listener: TcpListener, protocol: Protocol) {
        let (threads, mut open) = (Arc::new(Semaphore::new(OWN_THREADS)), JoinSet::new());
        while let Some((stream, _)) =
            self.stopping.run_until_cancelled(Listener::accept(&mut listener)).await
        {
            while open.try_join_next().is_some() {}
            stream.set_nodelay(true).ok();
            let server = self.clone();
            match threads.clone().try_acquire_owned() {
                Ok(permit) => open.spawn_blocking(move || {
                    server.serve_on_this_thread(stream, protocol).ok();
                    drop(permit);
                }),
                Err(_) => open.spawn(server.serve_connection(stream, protocol, false)),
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
        runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
            self.serve_connection(TcpStream::from_std(stream)?, protocol, true).await;
            Ok(())
        })
    }

    async fn serve_connection(
        self: Arc<Self>,
        stream: TcpStream,
        protocol: Protocol,
        has_own_thread: bool,
    ) {
        let (stopping, released) = (self.stopping.child_token(), CancellationToken::new());
        let _in_use = released.clone().drop_guard();
        let connection = Arc::new(Connection { server: self, protocol, has_own_thread, _in_use });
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
