//! A node's Ethereum chain: its keys and modes, and the one way to change it.

mod call_tree;
pub(crate) mod fork;
mod gas_limit;
pub(crate) mod genesis;
pub(crate) mod mempool;
pub(crate) mod mining;
pub(crate) mod rpc;
mod settings;

use std::{collections::HashSet, sync::Arc};

use alloy_primitives::{Address, B256};
use fork::Upstream;
use genesis::GenesisConfig;
use mempool::Mempool;
use parking_lot::Mutex;
use pila_ethereum::{Chain, Key, Ledger, Remote, SignedTransaction};
use rpc::{Caches, CallCache, RecentBlocks, RewoundLedger, watchers::Watchers};
use tokio::sync::watch;

use crate::{
    Error, Event, Mining, MiningPolicy, Options, Result, StartError, interrupt,
    shared::{CommitListener, Shared},
};

const USUAL_TIP: u128 = 1_000_000_000;

pub(crate) struct EthereumNode {
    pub shared: Arc<Shared>,
    pub chain: Chain,
    /// The chain was in the store before this node started.
    pub was_stored: bool,
    pub keys: Vec<Key>,
    /// See [`Options::answers_like_anvil`].
    pub answers_like_anvil: bool,
    pub mining: watch::Sender<Mining>,
    mining_policy: MiningPolicy,
    mempool: Arc<dyn Mempool>,
    /// The node of the chain that this one is a fork of.
    upstream: Option<Arc<Upstream>>,
    impersonated: Mutex<Impersonated>,
    /// The least gas price to suggest.
    gas_price: Mutex<Option<u128>>,
    /// The priority fee to suggest while there is no such price.
    usual_tip: u128,
    watchers: Mutex<Watchers>,
    recent_blocks: RecentBlocks,
    traced_calls: CallCache,
    rewound: RewoundLedger,
    caches: Caches,
    /// Hardhat's `instanceId`, which changes whenever the chain is reset.
    instance: Mutex<B256>,
    /// Held from reading the latest ledger to committing the next.
    writer: Mutex<()>,
    /// Held while a ledger is rewound in memory, because such a ledger may be as large as the chain.
    rewind_lock: Mutex<()>,
}

/// The accounts that may send without a signature.
#[derive(Default)]
struct Impersonated {
    everyone: bool,
    accounts: HashSet<Address>,
}

impl CommitListener for EthereumNode {
    fn after_commit(&self) -> Result<()> {
        self.rewound.forget();
        self.watchers.lock().catch_up(self)
    }
}

impl EthereumNode {
    /// Resumes the chain in the store, or commits its genesis. The caller syncs the store.
    pub(crate) fn open(
        shared: Arc<Shared>,
        options: Options,
        mempool: Arc<dyn Mempool>,
    ) -> Result<Self, StartError> {
        let Options {
            chain: mut wanted,
            mining,
            mining_policy,
            suggests_no_tip,
            auto_impersonate,
            gas_price,
            is_public,
            answers_like_anvil,
            ..
        } = options;
        let store = &shared.store;
        let unforked = Chain::new(store.clone(), None);
        let stored = if unforked.is_empty()? { None } else { Some(unforked.latest()?) };
        let config = stored.as_ref().map(GenesisConfig::read).transpose()?.flatten();
        let keys = genesis::keys(&wanted, config.as_ref())?;
        if let Some(ledger) = &stored {
            genesis::check(&wanted, ledger, config.as_ref())?;
        } else if wanted.fork.block_number.is_some() && wanted.fork.upstream.is_none() {
            return Err(StartError("--fork-block-number needs --fork-url".to_owned()));
        }

        let client = wanted.fork.upstream.take();
        let is_fork =
            stored.as_ref().map_or(client.is_some(), |ledger| ledger.spec().forked_at.is_some());
        let upstream =
            is_fork.then(|| Arc::new(Upstream::new(client, &wanted.fork, shared.clone())));
        let chain =
            Chain::new(store.clone(), upstream.clone().map(|upstream| upstream as Arc<dyn Remote>))
                .with_interrupt(|gas| Ok(interrupt::check_before_precompile(gas)?));
        let new_config = || GenesisConfig::new(&wanted, &keys, upstream.as_deref());
        match (&stored, &wanted.genesis, &upstream) {
            (Some(ledger), _, Some(upstream)) => {
                fork::resume(upstream, ledger, &wanted.fork, config.as_ref())?;
            }
            (Some(_), _, None) => {}
            (None, Some(genesis), _) => chain.commit(genesis.ledger(&chain)?)?,
            (None, None, Some(upstream)) => {
                let ledger = new_config()?.first_fork(&chain, upstream, &wanted.fork)?;
                fork::check_start_time(&wanted, &ledger)?;
                chain.commit(ledger)?;
            }
            (None, None, None) => chain.commit(new_config()?.start(&chain)?)?,
        }
        if let Some(ledger) = mempool::stored::reindexed(chain.latest()?)? {
            chain.commit(ledger)?;
        }
        Ok(Self {
            shared,
            chain,
            was_stored: stored.is_some(),
            keys: if is_public { Vec::new() } else { keys },
            answers_like_anvil,
            mining: watch::Sender::new(mining),
            mining_policy,
            mempool,
            upstream,
            impersonated: Mutex::new(Impersonated {
                everyone: auto_impersonate,
                ..Default::default()
            }),
            gas_price: Mutex::new(gas_price),
            usual_tip: if suggests_no_tip { 0 } else { USUAL_TIP },
            watchers: Mutex::default(),
            caches: Caches::default(),
            recent_blocks: RecentBlocks::default(),
            traced_calls: CallCache::default(),
            rewound: RewoundLedger::default(),
            instance: Mutex::new(B256::random()),
            writer: Mutex::default(),
            rewind_lock: Mutex::default(),
        })
    }

    /// Mines what an earlier run left in the mempool, and warns if no block can be mined.
    pub(crate) fn resume_mining(&self) -> Result<()> {
        let ledger = self.ledger()?;
        if let Some(contract) = ledger.missing_system_contract(&settings::next_header(&ledger)?)? {
            self.shared.emit(Event::Warning(format!(
                "no block can be mined: the rules need the system contract {contract}; add those of \
                 EIP-7002 and EIP-7251, and from Amsterdam those of EIP-8282, to the genesis file, or \
                 place them with anvil_setCode"
            )));
        }
        // A fork may lack the state that those transactions read, and must start all the same.
        if let Err(error) = self.mine_if_automatic() {
            self.shared.emit(Event::Warning(format!("the pool could not be mined: {error}")));
        }
        Ok(())
    }

    /// The ledger that clients may see. It has nothing that a crash could take back.
    pub(crate) fn ledger(&self) -> Result<Ledger> {
        Ok(self.chain.synced()?)
    }

    fn mines_automatically(&self) -> bool {
        self.mining.borrow().is_automatic()
    }

    /// Replaces the ledger with what `change` makes of it, and returns once that is on the disk and
    /// published. If `change` fails, nothing has happened.
    pub(crate) fn write<T, E: From<Error>>(
        &self,
        change: impl FnOnce(Ledger, &mut Vec<Event>) -> Result<(Ledger, T), E>,
    ) -> Result<T, E> {
        self.shared.write(&self.writer, |events| {
            let (ledger, result) = change(self.chain.latest().map_err(Error::from)?, events)?;
            self.chain.commit(ledger).map_err(Error::from)?;
            Ok(result)
        })
    }

    /// [`Self::write`], for a change that reads accounts. A fork first runs the change without the lock,
    /// which caches those accounts, so that no other writer waits while they are fetched.
    fn fetch_and_write<T, E: From<Error>>(
        &self,
        change: impl Fn(Ledger, &mut Vec<Event>) -> Result<(Ledger, T), E>,
    ) -> Result<T, E> {
        if self.upstream.is_some() {
            change(self.chain.latest().map_err(Error::from)?, &mut Vec::new())?;
        }
        self.write(change)
    }

    /// Mines a transaction, or adds it to the stored mempool, and returns its hash. `make` builds it under
    /// the writer's lock, so that two senders from one account never take the same nonce.
    fn mine_or_pool<E: From<Error>>(
        &self,
        sender: Address,
        make: impl Fn(&Ledger) -> Result<SignedTransaction, E>,
    ) -> Result<B256, E> {
        let tx = self.fetch_and_write::<_, E>(|ledger, events| {
            let tx = make(&ledger)?;
            let is_automatic = self.mines_automatically();
            let policy = self.mining_policy;
            Ok((mining::submit(ledger, tx.clone(), sender, is_automatic, policy, events)?, tx))
        })?;
        self.announce(&tx, sender)?;
        Ok(*tx.hash())
    }

    /// Notifies filters and subscribers of a transaction that the node has accepted.
    pub(crate) fn announce(&self, tx: &SignedTransaction, sender: Address) -> Result<()> {
        self.watchers.lock().announce(tx, sender)
    }

    /// Mines blocks, `interval` seconds apart if that is given.
    pub(crate) fn mine(&self, count: u64, interval: Option<u64>) -> Result<()> {
        // Bounds the memory of one commit, and lets other writers in between.
        const AT_ONCE: u64 = 5_000;
        for done in (0..count).step_by(AT_ONCE as usize) {
            self.write::<_, Error>(|mut ledger, events| {
                if let Some(interval) = interval {
                    let last = ledger.head().timestamp;
                    ledger = mining::edit_settings(ledger, |settings| {
                        let start = if done == 0 { last.max(settings.now()) } else { last };
                        settings.next_timestamp.get_or_insert(start.saturating_add(interval));
                    })?;
                }
                let count = AT_ONCE.min(count - done);
                Ok((mining::mine(ledger, count, interval, self.mining_policy, events)?, ()))
            })?;
        }
        Ok(())
    }

    /// Mines the pooled transactions that can run, if mining is automatic.
    pub(crate) fn mine_if_automatic(&self) -> Result<()> {
        if !self.mines_automatically() {
            return Ok(());
        }
        self.write(|ledger, events| {
            Ok((mining::mine_ready(ledger, None, self.mining_policy, events)?, ()))
        })
    }
}
