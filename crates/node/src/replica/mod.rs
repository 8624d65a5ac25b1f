//! A node of a cluster. It keeps mempools, builds and checks blocks, and stores those that it is told are
//! final. Consensus is not its concern.

mod blocks;
mod ethereum_mempool;
mod genesis;
mod mempools;
mod neo_proposal;

use std::{sync::Arc, time::Duration};

use alloy_primitives::B256;
pub use blocks::{BlockError, Blocks, ExecutedBlocks, PayloadAttributes};
pub use genesis::ClusterGenesis;
use mempools::ReplicaMempools;
use pila_neovm::DATOSHI_PER_GAS;
use pila_store::Store;

use crate::{
    ChainOptions, Event, Mining, NeoOptions, Network, Node, Options, RelayedTransaction, Result,
    StartError, node::ClusterParts,
};

/// A node of a cluster. Both of its chains have one block at each height.
///
/// Any number of threads may use it, but only one may build, execute and commit.
#[derive(Clone)]
pub struct Replica {
    node: Arc<Node>,
    mempools: Arc<ReplicaMempools>,
}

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
        let mempools = Arc::new(ReplicaMempools::new(network.clone(), genesis, neo_time_limit));
        let parts = ClusterParts {
            network,
            ethereum_mempool: mempools.clone(),
            neo_mempool: mempools.clone(),
        };
        Ok(Self { node: Node::open_with(store, options, Some(parts))?.into(), mempools })
    }

    /// The node that answers clients.
    pub fn node(&self) -> &Arc<Node> {
        &self.node
    }

    /// Passes an event to the observer.
    pub fn emit(&self, event: Event) {
        self.node.shared.emit(event);
    }

    /// Makes [`serve`](crate::serve) return, with this failure if there is one.
    pub fn stop(&self, failure: Option<String>) {
        if let Some(failure) = failure {
            self.node.failure.get_or_init(|| failure);
        }
        self.node.stopping.cancel();
    }

    /// The last height, with the time (in milliseconds since 1970) and the randomness of its blocks.
    pub fn head(&self) -> Result<(u64, u64, B256)> {
        let ledger = self.node.ethereum.ledger()?;
        let head = ledger.head();
        let neo = self.node.neo.ledger_in(ledger.view().clone())?;
        // Neo's genesis has the same time on every network.
        let time = neo.head().timestamp.max(head.timestamp.saturating_mul(1_000));
        Ok((head.number, time, head.mix_hash))
    }

    /// Whether Ethereum's last block has a transaction.
    pub fn head_has_transactions(&self) -> Result<bool> {
        Ok(self.node.ethereum.ledger()?.head().gas_used > 0)
    }

    /// Admits a transaction that another node relayed.
    pub fn admit(&self, tx: &RelayedTransaction) -> Result<()> {
        self.mempools.admit(&self.node, tx)
    }

    /// Whether a mempool has a transaction that the next block could run.
    pub fn has_ready_transactions(&self) -> bool {
        let mempools = &self.mempools;
        mempools.ethereum.lock().has_ready() || !mempools.neo.lock().is_empty()
    }

    /// The most whole GAS that N3's next block could burn, with what is pooled now.
    pub fn pooled_neo_gas(&self) -> u32 {
        (self.mempools.neo.lock().total_fees() / DATOSHI_PER_GAS) as u32
    }

    /// Some of the pooled transactions that have waited so long that other nodes may lack them. Each
    /// is given again after a further wait.
    pub fn due_for_rebroadcast(&self) -> Result<Vec<RelayedTransaction>> {
        self.mempools.due_for_rebroadcast(&self.node.neo)
    }
}
