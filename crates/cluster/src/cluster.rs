//! Starting and stopping a node of a cluster.

use std::{
    mem,
    net::TcpListener,
    ops::RangeInclusive,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::{Arc, mpsc as std_mpsc},
    thread,
    time::Duration,
};

use alloy_primitives::B256;
use parking_lot::Mutex;
use pila_node::{Network, Options, RelayedTransaction, Replica};
use pila_store::{Store, StoreError, View};
use serde_json::{Value, json};
use tokio::{
    runtime,
    sync::{Notify, mpsc, oneshot},
};
use tracing::{Dispatch, Level, dispatcher};

use crate::{
    Error, Genesis, Result, Secret, Settings, host,
    keys::Keys,
    log::{EngineLog, Log},
    peer_table::PeerTable,
    record::CommitRecord,
};

/// How long dropping a [`Cluster`] waits for a block that is still executing.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

/// Everything that [`Cluster::start`] needs besides the store.
pub struct Setup {
    /// The folder for the node's write-ahead log.
    pub folder: PathBuf,
    /// The genesis that all nodes of the cluster share.
    pub genesis: Genesis,
    /// This node's name, listening address and peers.
    pub settings: Settings,
    /// The validator's secret. A node without one is a follower, and does not vote.
    pub secret: Option<Secret>,
    /// Node options. [`Replica::open`] says which of them a cluster's node uses.
    pub options: Options,
    /// If set, Malachite's log events down to this level reach the observer as notes.
    pub engine_log: Option<Level>,
}

/// A running node of a cluster. It stops when it is dropped.
pub struct Cluster {
    replica: Replica,
    stop: Option<oneshot::Sender<()>>,
    has_stopped: std_mpsc::Receiver<()>,
}

/// State shared by the consensus thread, the heartbeat task and the RPC server.
pub(crate) struct Shared {
    pub genesis: Genesis,
    pub digest: B256,
    pub keys: Arc<Keys>,
    pub peers: Mutex<PeerTable>,
    /// Wakes an idle node when a mempool has gained a transaction.
    pub mempool_changed: Arc<Notify>,
    outgoing: mpsc::UnboundedSender<RelayedTransaction>,
}

impl Shared {
    pub(crate) fn name_of(&self, index: u8) -> &str {
        self.genesis.validators.get(usize::from(index)).map_or("a stranger", |it| &it.name)
    }
}

impl Network for Shared {
    fn relay(&self, tx: RelayedTransaction) {
        self.outgoing.send(tx).ok();
        self.mempool_changed.notify_one();
    }

    fn peer_count(&self) -> usize {
        self.peers.lock().peer_count()
    }

    fn catching_up(&self) -> Option<RangeInclusive<u64>> {
        self.peers.lock().catching_up()
    }

    fn status(&self) -> Value {
        json!(self.peers.lock().status(&self.genesis, self.digest))
    }

    fn certificate(&self, view: &View, height: u64) -> Result<Value, StoreError> {
        Ok(CommitRecord::read(view, height)?
            .map_or(Value::Null, |it| it.to_json(&self.genesis, &self.keys)))
    }
}

impl Cluster {
    /// Starts the node and returns at once. It can serve RPC before any peer is reachable.
    pub fn start(store: Store, setup: Setup) -> Result<Self> {
        let Setup { folder, genesis, settings, secret, options, engine_log } = setup;
        genesis.check().map_err(|error| Error(format!("its genesis is unsound: {error}")))?;
        let keys = Arc::new(Keys::new(&genesis, secret)?);
        let name =
            keys.own_index().map_or(&settings.name, |it| &genesis.validators[usize::from(it)].name);
        if *name != settings.name {
            return Err(Error(format!("its name is {}, but its key is {name}'s", settings.name)));
        }
        // libp2p binds with port reuse, so it would not notice another node on this port.
        TcpListener::bind(settings.listen).map_err(|error| {
            Error(format!("cannot listen for peers on {}: {error}", settings.listen))
        })?;

        let (outgoing, to_relay) = mpsc::unbounded_channel();
        let peers = PeerTable::new(name.clone(), keys.own_index(), genesis.validators.len()).into();
        let origin = genesis.origin();
        let mempool_changed = Arc::default();
        let shared = Arc::new(Shared {
            digest: origin.digest,
            genesis,
            keys,
            peers,
            mempool_changed,
            outgoing,
        });
        let replica =
            Replica::open(store, &origin, options, settings.neo_time_limit(), shared.clone())
                .map_err(Error::new)?;
        shared.peers.lock().own.height = replica.head()?.0;

        let log = Arc::new(Log::new(replica.clone()));
        let dispatch = Dispatch::new(EngineLog { log: log.clone(), shown: engine_log });
        let runtime = engine_runtime(dispatch.clone())?;
        let ((stop, stopping), (stopped, has_stopped)) = (oneshot::channel(), std_mpsc::channel());
        let parts =
            host::Parts { shared, replica: replica.clone(), log, folder, settings, to_relay };
        thread::spawn(move || {
            let replica = parts.replica.clone();
            // Blocks execute on this thread, so that they never stall Malachite's actors, which run
            // on the runtime's worker thread.
            let run = || runtime.block_on(host::run(parts, stopping));
            let result =
                catch_unwind(AssertUnwindSafe(|| dispatcher::with_default(&dispatch, run)));
            let result = result.unwrap_or_else(|_| Err(Error::new("consensus broke off")));
            replica.stop(result.err().map(|error| error.0));
            drop((runtime, dispatch, replica));
            stopped.send(()).ok();
        });
        Ok(Self { replica, stop: Some(stop), has_stopped })
    }

    /// The node's two chains. [`Replica::node`] answers RPC requests.
    pub fn replica(&self) -> &Replica {
        &self.replica
    }
}

/// The runtime for Malachite's actors. Their log events go to `dispatch` instead of the process's
/// global subscriber, so that several nodes can share a process.
fn engine_runtime(dispatch: Dispatch) -> Result<runtime::Runtime> {
    runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .on_thread_start(move || mem::forget(dispatcher::set_default(&dispatch)))
        .enable_all()
        .build()
        .map_err(Error::new)
}

impl Drop for Cluster {
    fn drop(&mut self) {
        drop(self.stop.take());
        self.has_stopped.recv_timeout(SHUTDOWN_TIMEOUT).ok();
    }
}
