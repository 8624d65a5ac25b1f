//! A node whose blocks are agreed with others. It pools transactions, builds blocks and checks them,
//! and stores those that it is told are final. Who agrees, and how, is not its concern.

mod blocks;
mod ethereum_pool;
mod genesis;
mod neo_pool;
mod neo_proposal;
mod pools;

use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use alloy_primitives::B256;
pub use blocks::{BlockError, Blocks, ExecutedBlocks, PayloadAttributes};
pub use genesis::ClusterGenesis;
pub(crate) use genesis::is_in;
use pila_neovm::DATOSHI_PER_GAS;
use pila_store::{Bytes, Store, StoreError, View};
pub(crate) use pools::ReplicaPools;
use serde_json::Value;

use crate::{ChainOptions, Event, Mining, NeoOptions, Node, Options, Result, StartError};

/// A transaction as nodes pass it on, in its chain's encoding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum RelayedTransaction {
    Ethereum(Bytes),
    Neo(Bytes),
}

/// What a replica asks of its cluster. No method may block.
pub trait Network: Send + Sync {
    /// A client's transaction has entered the pool, and the other nodes should have it.
    fn relay(&self, tx: RelayedTransaction);

    /// How many other nodes it hears from.
    fn peer_count(&self) -> usize;

    /// While the node is behind: the height at which it began to catch up, and the one to reach.
    fn catching_up(&self) -> Option<RangeInclusive<u64>>;

    /// The answer to `pila_clusterStatus`.
    fn status(&self) -> Value;

    /// The answer to `pila_getCertificate`.
    fn certificate(&self, view: &View, height: u64) -> Result<Value, StoreError>;
}

/// A node of a cluster. Both of its chains have one block at each height.
///
/// Any number of threads may use it, but only one may build, execute and commit.
#[derive(Clone)]
pub struct Replica(Arc<Node>);

impl Replica {
    /// Resumes the chains in the store, or starts them there. Of the options it takes only the
    /// observer, the suggested gas price and the GAS of a test invocation. It pools and proposes no
    /// N3 transaction that runs for longer than `neo_time_limit`.
    pub fn open(
        store: Store,
        genesis: &ClusterGenesis,
        options: Options,
        neo_time_limit: Duration,
        network: Arc<dyn Network>,
    ) -> Result<Self, StartError> {
        let store = Arc::new(store);
        genesis.start_or_check(&store)?;
        let options = Options {
            chain: ChainOptions { accounts: Some(0), ..ChainOptions::default() },
            neo: NeoOptions { max_gas: options.neo.max_gas, ..NeoOptions::default() },
            mining: Mining::Manual,
            auto_impersonate: false,
            is_public: true,
            ..options
        };
        Ok(Self(
            Node::open_as(
                Some(ReplicaPools::new(network, genesis, neo_time_limit)),
                store,
                options,
            )?
            .into(),
        ))
    }

    /// What answers clients.
    pub fn node(&self) -> &Arc<Node> {
        &self.0
    }

    fn pools(&self) -> &ReplicaPools {
        self.0.member.as_ref().expect("a replica's node is opened as a member")
    }

    /// Passes an event to the observer.
    pub fn emit(&self, event: Event) {
        self.0.emit(event);
    }

    /// Makes [`serve`](crate::serve) return, with this failure if there is one.
    pub fn stop(&self, failure: Option<String>) {
        if let Some(failure) = failure {
            self.0.failure.get_or_init(|| failure);
        }
        self.0.stopping.cancel();
    }

    /// The last height, with the time and the randomness of its blocks.
    pub fn head(&self) -> Result<(u64, u64, B256)> {
        let ledger = self.0.ledger()?;
        let (head, neo) = (ledger.head(), self.0.neo.ledger_in(ledger.view().clone())?);
        // Neo's genesis has the same time on every network.
        let time = neo.head().timestamp.max(head.timestamp.saturating_mul(1_000));
        Ok((head.number, time, head.mix_hash))
    }

    /// Whether Ethereum's last block has a transaction.
    pub fn head_has_transactions(&self) -> Result<bool> {
        Ok(self.0.ledger()?.head().gas_used > 0)
    }

    /// Pools a transaction that another node passed on, or says why not.
    pub fn admit(&self, tx: &RelayedTransaction) -> Result<()> {
        self.pools().admit(&self.0, tx)
    }

    /// Whether a pooled transaction's turn has come.
    pub fn has_ready_transactions(&self) -> bool {
        let member = self.pools();
        member.ethereum.lock().has_ready() || !member.neo.lock().is_empty()
    }

    /// The most whole GAS that N3's next block could burn, with what is pooled now.
    pub fn pooled_neo_gas(&self) -> u32 {
        (self.pools().neo.lock().total_fees() / DATOSHI_PER_GAS) as u32
    }

    /// Some of the pooled transactions that have waited so long that other nodes may lack them. Each
    /// is given again after a further wait.
    pub fn due_for_rebroadcast(&self) -> Result<Vec<RelayedTransaction>> {
        self.pools().due_for_rebroadcast(&self.0)
    }
}
