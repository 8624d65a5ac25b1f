//! A node's N3 chain: its genesis, its clock, and the one way to change it.

mod oracle;
pub(crate) mod rpc;

use std::{collections::BTreeSet, sync::Arc, time::SystemTime};

use alloy_primitives::B64;
pub use oracle::AllowedUrl;
use parking_lot::Mutex;
use pila_neo::n3::{Account, Ledger, Run, Settings, Transaction};
use pila_neo_format::{Dialect, Hash160, Hash256};
use pila_neovm::DATOSHI_PER_GAS;
use pila_store::{Store, View};
use tokio::sync::Notify;

use crate::{
    Error, Event, NeoOptions, Result, StartError,
    error::contradiction,
    interrupt,
    shared::{CommitListener, Shared},
};

/// What each funded account starts with.
const FUNDED_NEO: u64 = 10_000;
const FUNDED_GAS: u64 = 1_000_000 * DATOSHI_PER_GAS;

/// Notes in the chain: the funded accounts, and the milliseconds that its clock is ahead.
const FUNDED: &[u8] = b"funded";
const CLOCK: &[u8] = b"clock";

/// Where a cluster's node keeps the N3 transactions that wait for a block. A development node needs none,
/// because it puts each transaction in a block at once.
pub(crate) trait Mempool: Send + Sync {
    /// Admits a client's transaction.
    fn submit(&self, node: &NeoNode, tx: Transaction) -> Result<()>;

    fn find(&self, hash: Hash256) -> Option<Transaction>;

    /// The hashes of all transactions, in the order in which blocks would take them.
    fn hashes(&self) -> Vec<Hash256>;
}

pub(crate) struct NeoNode {
    pub shared: Arc<Shared>,
    mempool: Option<Arc<dyn Mempool>>,
    settings: Arc<Settings>,
    validator: Account,
    /// Held from reading the latest ledger to committing the next.
    writer: Mutex<()>,
    sessions: Mutex<rpc::Sessions>,
    max_gas: u64,
    allowed_urls: Vec<AllowedUrl>,
    /// Is notified after each commit, because a request may then be waiting for the oracle.
    pub has_changed: Notify,
}

fn read_note<T: Default + serde::de::DeserializeOwned>(ledger: &Ledger, name: &[u8]) -> Result<T> {
    let stored = ledger.note(name)?;
    stored.map_or(Ok(T::default()), |json| serde_json::from_slice(&json).map_err(Error::internal))
}

/// What the chain's clock shows, in milliseconds.
fn now(ledger: &Ledger) -> Result<u64> {
    let wall = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64);
    Ok(wall.saturating_add(read_note(ledger, CLOCK)?))
}

/// The first ledger of a chain in which these accounts have NEO and GAS.
pub(crate) fn genesis(view: View, settings: Settings, fund: &[Hash160]) -> Result<Ledger> {
    let funded: BTreeSet<_> = fund.iter().collect();
    let funds: Vec<_> = funded.iter().map(|&&account| (account, FUNDED_NEO, FUNDED_GAS)).collect();
    Ok(Ledger::genesis(view, settings, &funds)?.with_note(FUNDED, serde_json::to_vec(&funded)?)?)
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
    /// Refuses options that would have made another chain than the stored one.
    pub(crate) fn check(store: &Store, options: &NeoOptions) -> Result<(), StartError> {
        let Some(ledger) = Ledger::open(store.latest())? else {
            return Ok(());
        };
        let network = ledger.settings().network;
        let funded = read_note::<Vec<Hash160>>(&ledger, FUNDED)?;
        if let Some(given) = options.network.filter(|&given| given != network) {
            return Err(contradiction(format_args!(
                "--neo-network is {given}, but the stored chain has {network}"
            )));
        }
        match options.fund.iter().find(|account| !funded.contains(account)) {
            Some(account) => Err(contradiction(format_args!(
                "--fund {} is not in the stored genesis",
                account.to_address(Dialect::N3)
            ))),
            None => Ok(()),
        }
    }

    /// Resumes the chain in the store, or starts one there.
    pub(crate) fn open(
        shared: Arc<Shared>,
        options: NeoOptions,
        mempool: Option<Arc<dyn Mempool>>,
    ) -> Result<Self> {
        let store = &shared.store;
        if Ledger::open(store.latest())?.is_none() {
            let usual = Settings::default();
            let settings = Settings { network: options.network.unwrap_or(usual.network), ..usual };
            store.commit(genesis(store.latest(), settings, &options.fund)?.into_view())?;
        }
        let ledger = Ledger::open(store.latest())?
            .ok_or_else(|| Error::internal("the Neo chain is missing"))?;
        Ok(Self {
            shared,
            mempool,
            settings: ledger.settings().clone().into(),
            validator: Account::committee(),
            writer: Mutex::default(),
            sessions: Mutex::default(),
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
        Ok(Ledger::reopen(view, self.settings.clone())?)
    }

    /// Makes a block of these transactions, at the chain's time. If the request that sent them is
    /// stopped, there is no block.
    fn seal(
        &self,
        ledger: Ledger,
        transactions: Vec<Transaction>,
        events: &mut Vec<Event>,
    ) -> Result<Ledger> {
        let (hashes, time): (Vec<_>, _) =
            (transactions.iter().map(Transaction::hash).collect(), now(&ledger)?);
        let block =
            ledger.build_signed(&self.validator, transactions, time, B64::random().into())?;
        let (ledger, runs) =
            ledger.execute_interruptible(&block, |_| false, &|_| interrupt::should_stop())?;
        report(ledger.head().index, hashes, runs, events);
        Ok(ledger)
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

    /// Takes a client's transaction: into the mempool, or without one into a block.
    fn submit(&self, tx: Transaction) -> Result<()> {
        match &self.mempool {
            Some(mempool) => mempool.submit(self, tx),
            None => self.write(|ledger, events| Ok((self.seal(ledger, vec![tx], events)?, ()))),
        }
    }
}

impl CommitListener for NeoNode {
    fn after_commit(&self) -> Result<()> {
        self.sessions.lock().expire();
        Ok(())
    }
}
