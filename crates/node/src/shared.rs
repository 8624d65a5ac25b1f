//! What a node's two chains share: the store, the steps of a commit, and the observer.

use std::{
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use parking_lot::{Condvar, Mutex, RwLock};
use pila_store::Store;

use crate::{Error, Event, Network, Result, interrupt, jsonrpc::RpcAccess};

pub(crate) struct Shared {
    pub store: Arc<Store>,
    pub access: RpcAccess,
    /// The other nodes, if this one is in a cluster.
    pub network: Option<Arc<dyn Network>>,
    /// While this is set, the observer gets only warnings and counts of instructions.
    pub is_quiet: AtomicBool,
    pub counts_instructions: bool,
    observer: Option<Box<dyn Fn(Event) + Send + Sync>>,
    listeners: RwLock<Vec<Weak<dyn CommitListener>>>,
    /// The number of commits that clients can see.
    commits: Mutex<u64>,
    has_committed: Condvar,
}

/// Is called after each commit to either chain. A view of the store keeps the values that later commits
/// replace in memory, so whoever holds views must let go of old ones even if its own chain is idle.
pub(crate) trait CommitListener: Send + Sync {
    fn after_commit(&self) -> Result<()>;
}

impl Shared {
    pub(crate) fn new(
        store: Arc<Store>,
        access: RpcAccess,
        network: Option<Arc<dyn Network>>,
        observer: Option<Box<dyn Fn(Event) + Send + Sync>>,
        counts_instructions: bool,
    ) -> Self {
        Self {
            store,
            access,
            network,
            is_quiet: AtomicBool::new(false),
            counts_instructions,
            observer,
            listeners: RwLock::default(),
            commits: Mutex::default(),
            has_committed: Condvar::new(),
        }
    }

    pub(crate) fn add_listener(&self, listener: &Arc<impl CommitListener + 'static>) {
        self.listeners.write().push(Arc::downgrade(listener) as _);
    }

    /// Passes an event to the observer.
    pub(crate) fn emit(&self, event: Event) {
        let is_wanted = matches!(event, Event::Warning(_) | Event::Instructions(_))
            || !self.is_quiet.load(Ordering::Relaxed);
        if let Some(observer) = self.observer.as_ref().filter(|_| is_wanted) {
            observer(event);
        }
    }

    /// Changes a chain: takes its `writer` lock, runs `commit`, syncs the store and publishes the events.
    /// If `commit` fails, it must have committed nothing.
    pub(crate) fn write<T, E: From<Error>>(
        &self,
        writer: &Mutex<()>,
        commit: impl FnOnce(&mut Vec<Event>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut events = Vec::new();
        let guard = interrupt::lock(writer).map_err(Error::from)?;
        let result = commit(&mut events)?;
        // Unlocking first lets the next writer commit during the sync, and share the one after it.
        drop(guard);
        self.store.sync().map_err(Error::from)?;
        self.publish(events)?;
        Ok(result)
    }

    /// Announces a commit that is on the disk, with its events.
    pub(crate) fn publish(&self, events: Vec<Event>) -> Result<()> {
        *self.commits.lock() += 1;
        self.has_committed.notify_all();
        events.into_iter().for_each(|event| self.emit(event));
        self.listeners.read().iter().filter_map(Weak::upgrade).try_for_each(|it| it.after_commit())
    }

    /// Calls `find` after each commit, until it finds something or the deadline passes.
    pub(crate) fn wait_for<T, E: From<Error>>(
        &self,
        deadline: Instant,
        find: impl Fn() -> Result<Option<T>, E>,
    ) -> Result<Option<T>, E> {
        interrupt::untimed(|| {
            loop {
                let seen = *self.commits.lock();
                let found = find()?;
                let now = Instant::now();
                if found.is_some() || now >= deadline {
                    return Ok(found);
                }
                interrupt::check().map_err(Error::from)?;
                let wake_at = deadline.min(now + interrupt::PROBE_INTERVAL);
                let is_unchanged = |count: &mut u64| *count == seen;
                self.has_committed.wait_while_until(
                    &mut self.commits.lock(),
                    is_unchanged,
                    wake_at,
                );
            }
        })
    }

    /// How many other nodes this one hears from.
    pub(crate) fn peer_count(&self) -> usize {
        self.network.as_ref().map_or(0, |network| network.peer_count())
    }

    /// The other nodes, for a request that only a cluster's node can answer.
    pub(crate) fn cluster(&self) -> Result<&dyn Network> {
        self.network
            .as_deref()
            .ok_or_else(|| Error::Unsupported("this node is in no cluster".into()))
    }

    /// The commit certificate of a height, as JSON.
    pub(crate) fn certificate(&self, height: u64) -> Result<serde_json::Value> {
        Ok(self.cluster()?.certificate(&self.store.synced(), height)?)
    }
}
