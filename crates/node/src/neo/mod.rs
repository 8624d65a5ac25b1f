//! A node's N3 chain: its genesis, its clock, and the one way to change it.

mod fork;
mod genesis;
mod mining;
mod oracle;
pub(crate) mod pool;
pub(crate) mod rpc;

use std::{sync::Arc, time::SystemTime};

pub use fork::NeoForkOptions;
pub(crate) use genesis::{Start, genesis};
pub use oracle::AllowedUrl;
use parking_lot::Mutex;
use pila_neo::n3::{Account, Fork, Impersonated, Ledger, Run, Settings, Transaction};
use pila_neo_format::Hash256;
use pila_neovm::DATOSHI_PER_GAS;
use pila_store::View;
use tokio::sync::Notify;

use crate::{
    Error, Event, Mining, NeoOptions, Result,
    shared::{CommitListener, Shared},
};

/// The chain's note of the milliseconds by which its clock is ahead. A fork's clock may be behind.
const CLOCK: &[u8] = b"clock";

/// Where a cluster's node keeps the N3 transactions that wait for a block.
pub(crate) trait Mempool: Send + Sync {
    /// Admits a client's transaction.
    fn submit(&self, node: &NeoNode, tx: Transaction) -> Result<()>;

    fn find(&self, hash: Hash256) -> Option<Transaction>;

    /// The hashes of all transactions, in the order in which blocks would take them.
    fn hashes(&self) -> Vec<Hash256>;
}

pub(crate) struct NeoNode {
    pub shared: Arc<Shared>,
    pub mining: Mining,
    cluster_mempool: Option<Arc<dyn Mempool>>,
    /// A development node's mempool.
    pool: Mutex<pool::NeoMempool>,
    settings: Arc<Settings>,
    fork: Option<Arc<Fork>>,
    upstream: Option<Arc<fork::Upstream>>,
    impersonated: Mutex<Impersonated>,
    validator: Account,
    /// Held from reading the latest ledger to committing the next.
    writer: Mutex<()>,
    sessions: Mutex<rpc::Sessions>,
    subscriptions: Mutex<rpc::Subscriptions>,
    page_ends: Mutex<rpc::PageEnds>,
    max_gas: u64,
    allowed_urls: Vec<AllowedUrl>,
    /// Is notified after each commit, because a request may then be waiting for the oracle.
    pub has_changed: Notify,
}

fn read_note<T: Default + serde::de::DeserializeOwned>(ledger: &Ledger, name: &[u8]) -> Result<T> {
    let stored = ledger.note(name)?;
    stored.map_or(Ok(T::default()), |json| serde_json::from_slice(&json).map_err(Error::internal))
}

/// In milliseconds since 1970.
fn wall_clock() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

/// What the chain's clock shows, in milliseconds.
fn now(ledger: &Ledger) -> Result<u64> {
    Ok(wall_clock().saturating_add_signed(read_note(ledger, CLOCK)?))
}

/// Adds the events for a block's transactions and their logs.
pub(crate) fn report(block: u32, hashes: Vec<Hash256>, runs: Vec<Run>, events: &mut Vec<Event>) {
    for (hash, run) in hashes.into_iter().zip(runs) {
        events.extend(run.logs.into_iter().map(|(_, text)| Event::NeoLog(text)));
        let gas_consumed = run.execution.gas_consumed;
        let fault = run.execution.fault;
        events.push(Event::NeoTransaction { hash, block, gas_consumed, fault });
    }
}

impl NeoNode {
    /// Commits the chain if it is new.
    pub(crate) fn open(
        shared: Arc<Shared>,
        Start { ledger, upstream }: Start,
        options: NeoOptions,
        cluster_mempool: Option<Arc<dyn Mempool>>,
    ) -> Result<Self> {
        let settings = ledger.settings().clone().into();
        let fork = ledger.fork().cloned();
        shared.store.commit(ledger.into_view())?;
        let impersonated =
            Impersonated { is_everyone: options.auto_impersonate, ..Impersonated::default() };
        Ok(Self {
            pool: mining::read_pool(&shared.store.latest())?.into(),
            shared,
            mining: options.mining,
            cluster_mempool,
            settings,
            fork,
            upstream,
            impersonated: impersonated.into(),
            validator: Account::committee(),
            writer: Mutex::default(),
            sessions: Mutex::default(),
            subscriptions: Mutex::default(),
            page_ends: Mutex::default(),
            max_gas: options.max_gas.unwrap_or(100 * DATOSHI_PER_GAS),
            allowed_urls: options.oracle_allow,
            has_changed: Notify::new(),
        })
    }

    /// The ledger that clients may see. It has nothing that a crash could take back.
    pub(crate) fn ledger(&self) -> Result<Ledger> {
        self.ledger_in(self.shared.store.synced())
    }

    pub(crate) fn ledger_in(&self, view: View) -> Result<Ledger> {
        Ok(Ledger::reopen(view, self.settings.clone(), self.fork.clone())?)
    }

    /// Replaces the ledger with what `change` makes of it, and returns once that is on the disk and
    /// published. If `change` fails, nothing has happened.
    fn write<T, E: From<Error>>(
        &self,
        change: impl FnOnce(Ledger, &mut Vec<Event>) -> Result<(Ledger, T), E>,
    ) -> Result<T, E> {
        let store = &self.shared.store;
        let result = self.shared.write::<_, E>(&self.writer, |events| {
            let (ledger, result) = change(self.ledger_in(store.latest())?, events)?;
            store.commit(ledger.into_view()).map_err(Error::from)?;
            Ok(result)
        })?;
        self.has_changed.notify_one();
        Ok(result)
    }
}

impl CommitListener for NeoNode {
    fn after_commit(&self) -> Result<()> {
        self.sessions.lock().expire();
        self.subscriptions.lock().catch_up(self)
    }
}
