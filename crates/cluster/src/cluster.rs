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
    record::Record,
    roster::Roster,
};

/// How long stopping waits for a block that is being run.
const GRACE: Duration = Duration::from_secs(2);

/// All that a node starts from, but its store.
pub struct Setup {
    /// Where it keeps its record of votes.
    pub folder: PathBuf,
    /// The cluster's.
    pub genesis: Genesis,
    /// The node's.
    pub settings: Settings,
    /// Without one it follows, and does not vote.
    pub secret: Option<Secret>,
    /// As far as [`Replica::open`] takes them.
    pub options: Options,
    /// Malachite's own log is passed on as notes, down to this level.
    pub engine_log: Option<Level>,
}

/// A running node of a cluster. It stops when it is dropped.
pub struct Cluster {
    replica: Replica,
    stop: Option<oneshot::Sender<()>>,
    has_stopped: std_mpsc::Receiver<()>,
}

/// What the node's threads have in common.
pub(crate) struct Shared {
    pub genesis: Genesis,
    pub digest: B256,
    pub keys: Arc<Keys>,
    pub roster: Mutex<Roster>,
    /// Told when a pool has grown.
    pub has_work: Arc<Notify>,
    outgoing: mpsc::UnboundedSender<RelayedTransaction>,
}

impl Shared {
    pub(crate) fn name_of(&self, seat: u8) -> &str {
        self.genesis.validators.get(usize::from(seat)).map_or("a stranger", |it| &it.name)
    }
}

impl Network for Shared {
    fn relay(&self, tx: RelayedTransaction) {
        self.outgoing.send(tx).ok();
        self.has_work.notify_one();
    }

    fn peer_count(&self) -> usize {
        self.roster.lock().peer_count()
    }

    fn catching_up(&self) -> Option<RangeInclusive<u64>> {
        self.roster.lock().catching_up()
    }

    fn status(&self) -> Value {
        json!(self.roster.lock().status(&self.genesis, self.digest))
    }

    fn certificate(&self, view: &View, height: u64) -> Result<Value, StoreError> {
        Ok(Record::read(view, height)?
            .map_or(Value::Null, |it| it.to_json(&self.genesis, &self.keys)))
    }
}

impl Cluster {
    /// Returns at once: the node can be served whether or not any other is there.
    pub fn start(store: Store, setup: Setup) -> Result<Self> {
        let Setup { folder, genesis, settings, secret, options, engine_log } = setup;
        genesis.check().map_err(|error| Error(format!("its genesis is unsound: {error}")))?;
        let keys = Arc::new(Keys::new(&genesis, secret)?);
        let name =
            keys.seat().map_or(&settings.name, |it| &genesis.validators[usize::from(it)].name);
        if *name != settings.name {
            return Err(Error(format!("its name is {}, but its key is {name}'s", settings.name)));
        }
        // libp2p would share the port with another node.
        TcpListener::bind(settings.listen).map_err(|error| {
            Error(format!("cannot listen for peers on {}: {error}", settings.listen))
        })?;

        let (outgoing, to_relay) = mpsc::unbounded_channel();
        let roster = Roster::new(name.clone(), keys.seat(), genesis.validators.len()).into();
        let (origin, has_work) = (genesis.origin(), Arc::default());
        let shared =
            Arc::new(Shared { digest: origin.digest, genesis, keys, roster, has_work, outgoing });
        let replica =
            Replica::open(store, &origin, options, settings.neo_time_limit(), shared.clone())
                .map_err(Error::new)?;
        shared.roster.lock().own.height = replica.head()?.0;

        let log = Arc::new(Log::new(replica.clone()));
        let dispatch = Dispatch::new(EngineLog { log: log.clone(), shown: engine_log });
        let runtime = engine_runtime(dispatch.clone())?;
        let ((stop, stopping), (stopped, has_stopped)) = (oneshot::channel(), std_mpsc::channel());
        let parts =
            host::Parts { shared, replica: replica.clone(), log, folder, settings, to_relay };
        thread::spawn(move || {
            let replica = parts.replica.clone();
            // Blocks are run on this thread, and Malachite's actors on the runtime's.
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

    /// Its chains, whose [node](Replica::node) answers clients.
    pub fn replica(&self) -> &Replica {
        &self.replica
    }
}

/// Its events go to this node alone, whatever else the process logs.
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
        self.has_stopped.recv_timeout(GRACE).ok();
    }
}
