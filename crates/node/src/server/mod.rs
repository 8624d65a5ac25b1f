//! HTTP and WebSocket, on one port for each chain.
//!
//! Each request runs on a thread of its own, so a heavy one holds up no other.

mod guard;
mod socket;

use std::{io, net::TcpListener, sync::Arc, time::Duration};

use axum::{
    Router,
    body::{self, Body},
    extract::{FromRequestParts, Request, State, WebSocketUpgrade},
    http::{HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use futures_util::future::join_all;
pub use guard::Guard;
pub(crate) use guard::is_local_host;
use tokio::{
    task::{JoinHandle, spawn_blocking},
    time,
};
use tokio_util::{io::ReaderStream, sync::CancellationToken};

use crate::{
    Event, Mining, Node, RpcError, StartError, limits,
    rpc::{self, Answer, Protocol},
};

/// Requests beyond these wait their turn.
const THREADS: usize = 256;

/// How long requests in progress get to finish when the node stops.
const GRACE: Duration = Duration::from_millis(500);

/// Where each chain's JSON-RPC is served.
#[allow(missing_docs)]
pub struct Listeners {
    pub ethereum: TcpListener,
    pub neo: TcpListener,
}

struct Server {
    node: Node,
    guard: Guard,
    stopping: CancellationToken,
}

/// Serves a node until the process is interrupted or terminated, or the store fails.
/// `on_ready` is called once it would stop cleanly.
pub fn serve(
    node: Node,
    listeners: Listeners,
    guard: Guard,
    on_ready: impl FnOnce(),
) -> Result<(), StartError> {
    let server = Arc::new(Server { node, guard, stopping: CancellationToken::new() });
    let run = || {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .max_blocking_threads(THREADS)
            .enable_all()
            .build()?;
        let result = runtime.block_on(server.clone().run(listeners, on_ready));
        runtime.shutdown_timeout(GRACE);
        result
    };
    run().map_err(|error| StartError(format!("the server failed: {error}")))?;
    server
        .node
        .chain
        .store()
        .failure()
        .map_or(Ok(()), |failure| Err(StartError(failure.to_string())))
}

#[cfg(unix)]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

#[cfg(not(unix))]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    Ok(async { tokio::signal::ctrl_c().await.unwrap_or_default() })
}

impl Server {
    async fn run(self: Arc<Self>, listeners: Listeners, on_ready: impl FnOnce()) -> io::Result<()> {
        let interrupted = interruption()?;
        let serving = [
            self.listen(listeners.ethereum, Protocol::Ethereum)?,
            self.listen(listeners.neo, Protocol::Neo)?,
        ];
        tokio::spawn(self.clone().mine_at_intervals());
        tokio::spawn(self.clone().serve_as_oracle());
        on_ready();
        self.stopping.run_until_cancelled(interrupted).await;
        self.stopping.cancel();
        time::timeout(GRACE, join_all(serving)).await.ok();
        Ok(())
    }

    fn listen(
        self: &Arc<Self>,
        listener: TcpListener,
        protocol: Protocol,
    ) -> io::Result<JoinHandle<io::Result<()>>> {
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| {
            stream.set_nodelay(true).ok();
        });
        let service = Router::new().fallback(Self::respond).with_state((self.clone(), protocol));
        let stopping = self.stopping.clone().cancelled_owned();
        Ok(tokio::spawn(
            axum::serve(listener, service).with_graceful_shutdown(stopping).into_future(),
        ))
    }

    /// After a failure it waits for the chain to change, and tells of the same one only once.
    async fn serve_as_oracle(self: Arc<Self>) {
        let mut last_failure = None;
        loop {
            let failure = self.work(Node::answer_oracle_requests).await.err();
            if let Some(error) = failure.as_ref().filter(|_| failure != last_failure) {
                self.node.tell(Event::Warning(format!("a request for the oracle waits: {error}")));
            }
            last_failure = failure;
            self.node.neo.has_changed.notified().await;
        }
    }

    async fn mine_at_intervals(self: Arc<Self>) {
        let mut mode = self.node.mining.subscribe();
        loop {
            let current = *mode.borrow_and_update();
            let mine = async {
                let Mining::Every(interval) = current else { return std::future::pending().await };
                let mut ticks = time::interval(interval);
                ticks.set_missed_tick_behavior(time::MissedTickBehavior::Delay);
                ticks.tick().await;
                loop {
                    ticks.tick().await;
                    if let Err(error) = self.work(|node| node.mine(1, None)).await {
                        self.node.tell(Event::Warning(format!("no block was mined: {error}")));
                    }
                }
            };
            tokio::select! { () = mine => {}, _ = mode.changed() => {} }
        }
    }

    /// Runs a job on a thread where it may block. Stops the node if the store has failed: after a
    /// failed write, only opening the file again shows what is in it.
    async fn work<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Node) -> Result<T, RpcError> + Send + 'static,
    ) -> Result<T, RpcError> {
        let server = self.clone();
        let result = spawn_blocking(move || job(&server.node)).await;
        if self.node.chain.store().failure().is_some() {
            self.stopping.cancel();
        }
        result.map_err(|_| RpcError::internal("the request broke off"))?
    }

    async fn respond(
        State((server, protocol)): State<(Arc<Self>, Protocol)>,
        request: Request,
    ) -> Response {
        if let Some(reason) = server.guard.refusal(request.headers()) {
            server.node.tell(Event::Warning(reason.clone()));
            return failure(StatusCode::FORBIDDEN, &RpcError::new(-32600, reason));
        }
        let origin = request.headers().get(header::ORIGIN).cloned();
        let asked_headers = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
        let mut response = match *request.method() {
            Method::POST => server.answer(request.into_body(), protocol).await,
            Method::OPTIONS => StatusCode::NO_CONTENT.into_response(),
            _ => match WebSocketUpgrade::from_request_parts(&mut request.into_parts().0, &()).await
            {
                Ok(upgrade) => upgrade
                    .max_message_size(limits::REQUEST_SIZE)
                    .max_frame_size(limits::REQUEST_SIZE)
                    .on_upgrade(move |socket| server.converse(socket, protocol)),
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

    async fn answer(self: Arc<Self>, body: Body, protocol: Protocol) -> Response {
        let Ok(text) = body::to_bytes(body, limits::REQUEST_SIZE).await else {
            let error = RpcError::limit(format_args!(
                "a request may have {} MiB",
                limits::REQUEST_SIZE >> 20
            ));
            return failure(StatusCode::PAYLOAD_TOO_LARGE, &error);
        };
        match self
            .work(move |node| rpc::answer(node, protocol, &text, None, limits::HTTP_REPLY_SIZE))
            .await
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

fn json(body: Body) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body).into_response()
}

fn failure(status: StatusCode, error: &RpcError) -> Response {
    (status, json(rpc::anonymous_failure(error).into())).into_response()
}
