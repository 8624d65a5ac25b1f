//! The node: a chain, the keys and modes of this process, and the one way to change the chain.

use std::{
    collections::HashSet,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use alloy_primitives::{Address, B256};
use parking_lot::{Condvar, Mutex};
use pila_ethereum::{Chain, Ledger, Remote, SignedTransaction, Upgrade};
use pila_neo_format::Hash256;
use pila_store::Store;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{
    Key, Mining, Options, Result, StartError,
    fork::{Anchor, Upstream},
    interrupt, limits, mining,
    neo::Neo,
    replica::{self, ReplicaPools},
    rpc::RecentBlocks,
    settings,
    setup::{self, Recipe},
    watch::Watchers,
};

/// A node of an Ethereum chain and an N3 chain. Any number of threads may use it at once.
pub struct Node {
    pub(crate) chain: Chain,
    pub(crate) neo: Neo,
    pub(crate) upstream: Option<Arc<Upstream>>,
    pub(crate) keys: Vec<Key>,
    pub(crate) mining: watch::Sender<Mining>,
    pub(crate) impersonated: Mutex<Impersonated>,
    pub(crate) gas_price: Mutex<Option<u128>>,
    pub(crate) watchers: Mutex<Watchers>,
    pub(crate) recent_blocks: RecentBlocks,
    is_public: bool,
    pub(crate) time_limit: Duration,
    /// Changes whenever the chain is reset.
    pub(crate) instance: Mutex<B256>,
    /// Transactions and `console.log` are not told of.
    pub(crate) is_quiet: AtomicBool,
    was_stored: bool,
    /// Held from reading the latest ledger to committing the next.
    writer: Mutex<()>,
    /// Held with a ledger that is rewound in memory, which may be as large as the chain.
    pub(crate) rewinder: Mutex<()>,
    observer: Option<Box<dyn Fn(Event) + Send + Sync>>,
    /// Only a [`Replica`](crate::Replica)'s node has this.
    pub(crate) member: Option<ReplicaPools>,
    /// Counts the changes that clients can see, for those who wait for one.
    changes: (Mutex<u64>, Condvar),
    pub(crate) stopping: CancellationToken,
    /// Why it stops, if not by its user's wish or its store's failure.
    pub(crate) failure: OnceLock<String>,
}

/// Whom a node serves. Only a developer may sign with its keys and edit its chains.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    Developer,
    Public,
    Cluster,
}

#[derive(Default)]
pub(crate) struct Impersonated {
    pub everyone: bool,
    pub accounts: HashSet<Address>,
}

/// Something that the node's user may want to see. Its text may come from a contract or a client.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Event {
    /// A transaction was mined.
    Transaction {
        hash: B256,
        block: u64,
        gas_used: u64,
        created: Option<Address>,
        failure: Option<String>,
    },
    /// A contract called `console.log`.
    Console(String),
    /// An N3 transaction was put in a block. Its GAS is in datoshi.
    NeoTransaction { hash: Hash256, block: u32, gas_consumed: u64, fault: Option<String> },
    /// An N3 contract called `Runtime.Log`.
    NeoLog(String),
    /// Something went wrong that no reply tells of.
    Warning(String),
    /// News of a cluster that needs no action.
    Note(String),
}

/// What a node found or made as it started.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Summary {
    /// The chain was in the store already.
    pub was_stored: bool,
    pub chain_id: u64,
    pub upgrade: Upgrade,
    pub head: u64,
    pub forked_at: Option<u64>,
    pub neo_network: u32,
    pub neo_head: u32,
}

impl Node {
    /// Resumes the chain in the store, or starts one there.
    pub fn open(store: Store, options: Options) -> Result<Self, StartError> {
        if replica::is_in(&store)? {
            return Err(StartError(
                "the chain is a cluster's, and only its blocks change it".into(),
            ));
        }
        Self::open_as(None, Arc::new(store), options)
    }

    pub(crate) fn open_as(
        member: Option<ReplicaPools>,
        store: Arc<Store>,
        options: Options,
    ) -> Result<Self, StartError> {
        let Options {
            chain: mut wanted,
            neo,
            mining,
            auto_impersonate,
            gas_price,
            is_public,
            time_limit,
            observer,
        } = options;
        Neo::check(&store, &neo)?;
        let bare = Chain::new(store.clone(), None);
        let stored = if bare.is_empty()? { None } else { Some(bare.latest()?) };
        let recipe = stored.as_ref().map(Recipe::read).transpose()?.flatten();
        let keys = setup::keys(&wanted, recipe.as_ref())?;
        if let Some(ledger) = &stored {
            setup::check(&wanted, ledger, recipe.as_ref())?;
        } else if wanted.fork.block_number.is_some() && wanted.fork.upstream.is_none() {
            return Err(StartError("--fork-block-number needs --fork-url".to_owned()));
        }

        let client = wanted.fork.upstream.take();
        let is_fork =
            stored.as_ref().map_or(client.is_some(), |ledger| ledger.spec().forked_at.is_some());
        let upstream = is_fork.then(|| Arc::new(Upstream::new(client, store.clone())));
        let chain =
            Chain::new(store.clone(), upstream.clone().map(|upstream| upstream as Arc<dyn Remote>))
                .with_interrupt(|gas| Ok(interrupt::check_before_precompile(gas)?));
        let new_recipe = || Recipe::new(&wanted, &keys, upstream.as_deref());
        match (&stored, &wanted.genesis, &upstream) {
            (Some(ledger), _, Some(upstream)) => {
                let first = ledger.first_header()?;
                upstream.set_anchor(Anchor { number: first.number, hash: first.hash() });
                setup::check_upstream(upstream, recipe.as_ref())?;
            }
            (Some(_), _, None) => {}
            (None, Some(genesis), _) => chain.commit(genesis.ledger(&chain)?)?,
            (None, None, Some(upstream)) => {
                let ledger = new_recipe()?.fork(&chain, upstream, wanted.fork.block_number)?;
                setup::check_start_time(&wanted, &ledger)?;
                chain.commit(ledger)?;
            }
            (None, None, None) => chain.commit(new_recipe()?.start(&chain)?)?,
        }
        let node = Self {
            chain,
            neo: Neo::open(store, neo)?,
            upstream,
            keys: if is_public { Vec::new() } else { keys },
            mining: watch::Sender::new(mining),
            impersonated: Mutex::new(Impersonated {
                everyone: auto_impersonate,
                ..Default::default()
            }),
            gas_price: Mutex::new(gas_price),
            watchers: Mutex::default(),
            recent_blocks: RecentBlocks::default(),
            is_public,
            time_limit: time_limit.unwrap_or(limits::TIME_LIMIT),
            instance: Mutex::new(B256::random()),
            is_quiet: AtomicBool::new(false),
            was_stored: stored.is_some(),
            writer: Mutex::default(),
            rewinder: Mutex::default(),
            observer,
            member,
            changes: Default::default(),
            stopping: CancellationToken::new(),
            failure: OnceLock::new(),
        };
        node.chain.store().sync().map_err(crate::RpcError::from)?;
        node.warn_of_missing_contract()?;
        // A fork may lack what the pool needs, and must start all the same.
        if let Err(error) = node.mine_if_automatic() {
            node.emit(Event::Warning(format!("the pool could not be mined: {error}")));
        }
        Ok(node)
    }

    fn warn_of_missing_contract(&self) -> Result<()> {
        let ledger = self.ledger()?;
        if let Some(contract) = ledger.missing_system_contract(&settings::next_header(&ledger)?)? {
            self.emit(Event::Warning(format!(
                "no block can be mined: Prague's rules need the system contract {contract}; add those of \
                 EIP-7002 and EIP-7251 to the genesis file, or place them with anvil_setCode"
            )));
        }
        Ok(())
    }

    /// The chain as it is now.
    pub fn summary(&self) -> Result<Summary> {
        let ledger = self.ledger()?;
        let (spec, neo) = (ledger.spec(), self.neo.ledger()?);
        Ok(Summary {
            was_stored: self.was_stored,
            chain_id: spec.chain_id,
            upgrade: spec.rules_of(ledger.head()).upgrade,
            head: ledger.head().number,
            forked_at: spec.forked_at,
            neo_network: neo.settings().network,
            neo_head: neo.head().index,
        })
    }

    /// Where its chains are. Keys that start with `E`, `e`, `N`, `n` or `u` are the node's.
    pub fn store(&self) -> &Store {
        self.chain.store()
    }

    /// The keys that it signs with.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// What clients may see: nothing that a crash could take back.
    pub(crate) fn ledger(&self) -> Result<Ledger> {
        Ok(self.chain.synced()?)
    }

    pub(crate) fn emit(&self, event: Event) {
        let is_wanted =
            matches!(event, Event::Warning(_)) || !self.is_quiet.load(Ordering::Relaxed);
        if let Some(observer) = self.observer.as_ref().filter(|_| is_wanted) {
            observer(event);
        }
    }

    pub(crate) fn mines_automatically(&self) -> bool {
        *self.mining.borrow() == Mining::Auto
    }

    /// Replaces the ledger with what `change` makes of it, and returns once that is on the disk and
    /// watchers are told. If `change` fails, nothing has happened.
    pub(crate) fn write<T>(
        &self,
        change: impl FnOnce(Ledger, &mut Vec<Event>) -> Result<(Ledger, T)>,
    ) -> Result<T> {
        let mut events = Vec::new();
        let turn = interrupt::lock(&self.writer)?;
        let (ledger, result) = change(self.chain.latest()?, &mut events)?;
        self.chain.commit(ledger)?;
        // The next writer goes on meanwhile, and may share the sync.
        drop(turn);
        self.chain.store().sync()?;
        self.publish(events)?;
        Ok(result)
    }

    /// Tells everyone of a change to either chain that is on the disk. It also lets go of the views
    /// that sessions and watchers no longer need, as an old view keeps replaced values in memory.
    pub(crate) fn publish(&self, events: Vec<Event>) -> Result<()> {
        *self.changes.0.lock() += 1;
        self.changes.1.notify_all();
        events.into_iter().for_each(|event| self.emit(event));
        self.neo.expire_sessions();
        self.watchers.lock().catch_up(self)
    }

    /// Looks at each new ledger until it finds something, or the time is up.
    pub(crate) fn wait_for<T>(
        &self,
        deadline: Instant,
        find: impl Fn(&Ledger) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let (count, has_changed) = &self.changes;
        interrupt::untimed(|| {
            loop {
                let seen = *count.lock();
                let found = find(&self.ledger()?)?;
                let now = Instant::now();
                if found.is_some() || now >= deadline {
                    return Ok(found);
                }
                interrupt::check()?;
                let wake_at = deadline.min(now + interrupt::PROBE_INTERVAL);
                has_changed.wait_while_until(&mut count.lock(), |count| *count == seen, wake_at);
            }
        })
    }

    /// [`Self::write`], for a change that reads accounts. A fork tries it out first, so that no other
    /// writer waits while they are fetched.
    pub(crate) fn fetch_and_write<T>(
        &self,
        change: impl Fn(Ledger, &mut Vec<Event>) -> Result<(Ledger, T)>,
    ) -> Result<T> {
        if self.upstream.is_some() {
            change(self.chain.latest()?, &mut Vec::new())?;
        }
        self.write(change)
    }

    /// [`Self::write`], with no result.
    pub(crate) fn change(&self, change: impl FnOnce(Ledger) -> Result<Ledger>) -> Result<()> {
        self.write(|ledger, _| Ok((change(ledger)?, ())))
    }

    /// Mines or pools the transaction that `make` gives for the latest ledger, and gives its hash.
    pub(crate) fn submit(
        &self,
        sender: Address,
        make: impl Fn(&Ledger) -> Result<SignedTransaction>,
    ) -> Result<B256> {
        let tx = self.fetch_and_write(|ledger, events| {
            let tx = make(&ledger)?;
            Ok((
                mining::submit(ledger, tx.clone(), sender, self.mines_automatically(), events)?,
                tx,
            ))
        })?;
        self.watchers.lock().announce(&tx, sender)?;
        Ok(*tx.hash())
    }

    pub(crate) fn audience(&self) -> Audience {
        match self.member {
            Some(_) => Audience::Cluster,
            None if self.is_public => Audience::Public,
            None => Audience::Developer,
        }
    }

    pub(crate) fn mine(&self, count: u64, interval: Option<u64>) -> Result<()> {
        // Bounds the memory of one commit, and lets other writers in between.
        const AT_ONCE: u64 = 5_000;
        for done in (0..count).step_by(AT_ONCE as usize) {
            self.write(|mut ledger, events| {
                if let Some(interval) = interval {
                    let last = ledger.head().timestamp;
                    ledger = mining::edit_settings(ledger, |settings| {
                        let start = if done == 0 { last.max(settings.now()) } else { last };
                        settings.next_timestamp.get_or_insert(start.saturating_add(interval));
                    })?;
                }
                Ok((mining::mine(ledger, AT_ONCE.min(count - done), interval, events)?, ()))
            })?;
        }
        Ok(())
    }

    /// For when something in the pool may have become ready.
    pub(crate) fn mine_if_automatic(&self) -> Result<()> {
        if !self.mines_automatically() {
            return Ok(());
        }
        self.write(|ledger, events| Ok((mining::mine_ready(ledger, None, events)?, ())))
    }
}
