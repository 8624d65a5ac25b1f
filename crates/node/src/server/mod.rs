//! HTTP and WebSocket, on one port for each chain, and IPC for Ethereum.
//!
//! Each request runs on a thread of its own, so a heavy one holds up no other.

mod connections;
mod exchange;
mod guard;
mod http;
#[cfg(unix)]
mod ipc;
mod page;
mod query;
mod websocket;

use std::{
    io,
    net::TcpListener,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use futures_util::future::join_all;
pub use guard::Guard;
#[cfg(unix)]
pub use ipc::IpcListener;
pub use page::{Resource, serve_page};
use tokio::{runtime, runtime::Handle, sync::Semaphore, task::JoinHandle, time};
use tokio_util::sync::CancellationToken;

use crate::{Event, Node, RpcError, StartError, limits, load::Load, node::Protocol};

/// The usual port for Ethereum's JSON-RPC, which is anvil's.
pub const DEFAULT_PORT: u16 = 8_545;

/// The usual port for N3's JSON-RPC, which is neo-express's.
pub const DEFAULT_NEO_PORT: u16 = 50_012;

/// How long requests in progress get to finish when the node stops.
const GRACE: Duration = Duration::from_millis(500);

/// Where each chain's JSON-RPC is served.
#[derive(Default)]
#[allow(missing_docs)]
pub struct Listeners {
    pub ethereum: Vec<TcpListener>,
    pub neo: Vec<TcpListener>,
    /// Serves Ethereum's.
    #[cfg(unix)]
    pub ipc: Option<IpcListener>,
}

struct Server {
    node: Arc<Node>,
    guard: Guard,
    stopping: CancellationToken,
    /// Has the threads on which jobs run.
    runtime: Handle,
    /// A permit for each connection that the process has descriptors for.
    connections: Arc<Semaphore>,
    load: Arc<Load>,
}

/// Serves a node until the process is interrupted or terminated, or the node fails.
/// `on_ready` is called once it would stop cleanly. The process's soft limit on open files is raised
/// to its hard limit.
pub fn serve(
    node: impl Into<Arc<Node>>,
    listeners: Listeners,
    guard: Guard,
    on_ready: impl FnOnce(),
) -> Result<(), StartError> {
    serve_with(node.into(), listeners, guard, interruption, on_ready)
}

/// [`serve`] for a node within another program. It leaves signals alone, and ends on [`Node::stop`]. With no
/// listeners, it still mines at intervals and answers for the oracle.
pub fn serve_until_stopped(
    node: Arc<Node>,
    listeners: Listeners,
    guard: Guard,
    on_ready: impl FnOnce(),
) -> Result<(), StartError> {
    serve_with(node, listeners, guard, || Ok(std::future::pending()), on_ready)
}

fn serve_with<F: Future<Output = ()>>(
    node: Arc<Node>,
    listeners: Listeners,
    guard: Guard,
    interruption: fn() -> io::Result<F>,
    on_ready: impl FnOnce(),
) -> Result<(), StartError> {
    let failed = |error| StartError(format!("the server failed: {error}"));
    let runtime = runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .max_blocking_threads(limits::THREADS)
        .enable_all()
        .build()
        .map_err(failed)?;
    let stopping = node.stopping.clone();
    let server = Arc::new(Server {
        node,
        guard,
        stopping,
        runtime: runtime.handle().clone(),
        connections: Arc::new(Semaphore::new(connections::capacity().map_err(failed)?)),
        load: Arc::new(Load::new()),
    });
    let result =
        runtime.block_on(async { server.clone().run(listeners, interruption()?, on_ready).await });
    runtime.shutdown_timeout(GRACE);
    result.map_err(failed)?;
    let in_store = server.node.store().failure();
    let other = server.node.failure.get();
    let failure = in_store.map(ToString::to_string).or(other.cloned());
    failure.map_or(Ok(()), |failure| Err(StartError(failure)))
}

#[cfg(unix)]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

#[cfg(not(unix))]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    Ok(async { tokio::signal::ctrl_c().await.unwrap_or_default() })
}

impl Server {
    async fn run(
        self: Arc<Self>,
        listeners: Listeners,
        interrupted: impl Future<Output = ()>,
        on_ready: impl FnOnce(),
    ) -> io::Result<()> {
        let ethereum = listeners.ethereum.into_iter().map(|it| self.listen(it, Protocol::Ethereum));
        let neo = listeners.neo.into_iter().map(|it| self.listen(it, Protocol::Neo));
        let serving = ethereum.chain(neo).collect::<io::Result<Vec<_>>>()?;
        #[cfg(unix)]
        let _socket_file =
            listeners.ipc.map(|listener| self.listen_for_ipc(listener)).transpose()?;
        if self.node.shared.network.is_none() {
            if let Some(interval) = self.node.neo.mining.interval() {
                let mine = |node: &Node| node.neo.mine::<RpcError>(1, Ok);
                tokio::spawn(self.clone().mine_every(interval, "no N3 block was mined", mine));
            }
            tokio::spawn(self.clone().mine_at_intervals());
            tokio::spawn(self.clone().serve_as_oracle());
        }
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
    ) -> io::Result<JoinHandle<()>> {
        listener.set_nonblocking(true)?;
        Ok(tokio::spawn(
            self.clone().accept(tokio::net::TcpListener::from_std(listener)?, protocol),
        ))
    }

    /// After a failure it waits for the chain to change, and warns of the same failure only once.
    async fn serve_as_oracle(self: Arc<Self>) {
        let mut last_failure = None;
        loop {
            let failure = self.work(|node| Ok(node.answer_oracle_requests()?)).await.err();
            if let Some(error) = failure.as_ref().filter(|_| failure != last_failure) {
                self.warn(format!("a request for the oracle waits: {error}"));
            }
            last_failure = failure;
            self.node.neo.has_changed.notified().await;
        }
    }

    async fn mine_at_intervals(self: Arc<Self>) {
        let mut mode = self.node.ethereum.mining.subscribe();
        loop {
            let current = *mode.borrow_and_update();
            let mine = async {
                let Some(interval) = current.interval() else {
                    return std::future::pending().await;
                };
                let mine = |node: &Node| Ok(node.ethereum.mine(1, None).map(drop)?);
                self.clone().mine_every(interval, "no block was mined", mine).await;
            };
            tokio::select! { () = mine => {}, _ = mode.changed() => {} }
        }
    }

    /// A failure is reported after the words of `warning`.
    async fn mine_every(
        self: Arc<Self>,
        interval: Duration,
        warning: &str,
        mine: fn(&Node) -> Result<(), RpcError>,
    ) {
        let mut ticks = time::interval(interval);
        ticks.set_missed_tick_behavior(time::MissedTickBehavior::Delay);
        ticks.tick().await;
        loop {
            ticks.tick().await;
            if let Err(error) = self.work(mine).await {
                self.warn(format!("{warning}: {error}"));
            }
        }
    }

    /// A job that is cut short because the node stops has not failed.
    fn warn(&self, text: String) {
        if !self.stopping.is_cancelled() {
            self.node.shared.emit(Event::Warning(text));
        }
    }

    /// Runs a job on a thread where it may block.
    async fn work<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Node) -> Result<T, RpcError> + Send + 'static,
    ) -> Result<T, RpcError> {
        let server = self.clone();
        self.runtime.spawn_blocking(move || server.work_here(job)).await.map_err(|_| panicked())?
    }

    /// Stops the node if the store has failed: after a failed write, only opening the file again shows
    /// what is in it.
    fn work_here<T>(&self, job: impl FnOnce(&Node) -> Result<T, RpcError>) -> Result<T, RpcError> {
        let result = catch_unwind(AssertUnwindSafe(|| job(&self.node)));
        if self.node.store().failure().is_some() {
            self.stopping.cancel();
        }
        result.map_err(|_| panicked())?
    }
}

fn panicked() -> RpcError {
    RpcError::internal("the request broke off")
}
