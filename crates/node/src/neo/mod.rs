//! The N3 chain of a node: its genesis, its clock, and the one way to change it.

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
    Event, NeoOptions, Node, Result, RpcError, StartError, interrupt, setup::contradiction,
};

/// What each funded account starts with.
const FUNDED_NEO: u64 = 10_000;
const FUNDED_GAS: u64 = 1_000_000 * DATOSHI_PER_GAS;

/// Notes in the chain: the funded accounts, and the milliseconds that its clock is ahead.
const FUNDED: &[u8] = b"funded";
const CLOCK: &[u8] = b"clock";

pub(crate) struct Neo {
    store: Arc<Store>,
    settings: Arc<Settings>,
    validator: Account,
    /// Held from reading the latest ledger to committing the next.
    writer: Mutex<()>,
    sessions: Mutex<rpc::Sessions>,
    max_gas: u64,
    allowed_urls: Vec<AllowedUrl>,
    /// Told when a request may be waiting for the oracle.
    pub has_changed: Notify,
}

fn read_note<T: Default + serde::de::DeserializeOwned>(ledger: &Ledger, name: &[u8]) -> Result<T> {
    let stored = ledger.note(name)?;
    stored
        .map_or(Ok(T::default()), |json| serde_json::from_slice(&json).map_err(RpcError::internal))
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

/// Adds what there is to tell of a block's transactions.
pub(crate) fn report(block: u32, hashes: Vec<Hash256>, runs: Vec<Run>, events: &mut Vec<Event>) {
    for (hash, run) in hashes.into_iter().zip(runs) {
        events.extend(run.logs.into_iter().map(|(_, text)| Event::NeoLog(text)));
        let (gas_consumed, fault) = (run.execution.gas_consumed, run.execution.fault);
        events.push(Event::NeoTransaction { hash, block, gas_consumed, fault });
    }
}

impl Neo {
    /// Refuses options that would have made another chain than the stored one.
    pub(crate) fn check(store: &Store, options: &NeoOptions) -> Result<(), StartError> {
        let Some(ledger) = Ledger::open(store.latest()).map_err(RpcError::from)? else {
            return Ok(());
        };
        let (network, funded) =
            (ledger.settings().network, read_note::<Vec<Hash160>>(&ledger, FUNDED)?);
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
    pub(crate) fn open(store: Arc<Store>, options: NeoOptions) -> Result<Self> {
        if Ledger::open(store.latest())?.is_none() {
            let usual = Settings::default();
            let settings = Settings { network: options.network.unwrap_or(usual.network), ..usual };
            store.commit(genesis(store.latest(), settings, &options.fund)?.into_view())?;
        }
        let ledger = Ledger::open(store.latest())?
            .ok_or_else(|| RpcError::internal("the Neo chain is missing"))?;
        Ok(Self {
            store,
            settings: ledger.settings().clone().into(),
            validator: Account::committee(),
            writer: Mutex::default(),
            sessions: Mutex::default(),
            max_gas: options.max_gas.unwrap_or(100 * DATOSHI_PER_GAS),
            allowed_urls: options.oracle_allow,
            has_changed: Notify::new(),
        })
    }

    /// What clients may see: nothing that a crash could take back.
    pub(crate) fn ledger(&self) -> Result<Ledger> {
        self.ledger_in(self.store.synced())
    }

    pub(crate) fn ledger_in(&self, view: View) -> Result<Ledger> {
        Ok(Ledger::reopen(view, self.settings.clone())?)
    }

    pub(crate) fn expire_sessions(&self) {
        self.sessions.lock().expire();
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
}

impl Node {
    /// Replaces the N3 ledger with what `change` makes of it, and returns once that is on the disk. If
    /// `change` fails, nothing has happened.
    fn write_neo<T>(
        &self,
        change: impl FnOnce(Ledger, &mut Vec<Event>) -> Result<(Ledger, T)>,
    ) -> Result<T> {
        let (neo, mut events) = (&self.neo, Vec::new());
        let turn = interrupt::lock(&neo.writer)?;
        let (ledger, result) = change(neo.ledger_in(neo.store.latest())?, &mut events)?;
        neo.store.commit(ledger.into_view())?;
        // The next writer goes on meanwhile, and may share the sync.
        drop(turn);
        neo.store.sync()?;
        neo.has_changed.notify_one();
        self.publish(events)?;
        Ok(result)
    }
}
