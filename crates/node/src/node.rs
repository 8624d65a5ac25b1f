//! The node: both chains in one store, and the requests that reach them.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use pila_ethereum::{Key, Upgrade};
use pila_store::Store;
use serde_json::{Value, json, value::RawValue};
use tokio_util::sync::CancellationToken;

use crate::{
    Network, Options, Result, RpcError, StartError,
    ethereum::{self, EthereumNode, mempool::StoredMempool},
    folder::CLUSTER_DIGEST_KEY,
    interrupt::Caller,
    jsonrpc::{self, Answer, RpcAccess, Service, Subscriber},
    limits,
    neo::{self, NeoNode},
    shared::Shared,
};

/// A node of an Ethereum chain and an N3 chain. Any number of threads may use it at once.
pub struct Node {
    pub(crate) shared: Arc<Shared>,
    pub(crate) ethereum: Arc<EthereumNode>,
    pub(crate) neo: Arc<NeoNode>,
    time_limit: Duration,
    pub(crate) stopping: CancellationToken,
    /// Why the node stops, if that is neither its user's wish nor a failure of its store.
    pub(crate) failure: OnceLock<String>,
}

/// What a cluster's node has in place of a development node's.
pub(crate) struct ClusterParts {
    pub network: Arc<dyn Network>,
    pub ethereum_mempool: Arc<dyn ethereum::mempool::Mempool>,
    pub neo_mempool: Arc<dyn neo::Mempool>,
}

/// Which chain's methods a port has.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Protocol {
    Ethereum,
    Neo,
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
    /// The time of the head.
    pub timestamp: u64,
    /// The base fee of the next block. `None` before London.
    pub base_fee: Option<u64>,
    /// What `eth_gasPrice` gives.
    pub gas_price: u128,
    /// The gas limit of the next block.
    pub gas_limit: u64,
    pub forked_at: Option<u64>,
    pub neo_network: u32,
    pub neo_head: u32,
    pub neo_forked_at: Option<u32>,
}

impl Node {
    /// Resumes the chains in the store, or starts them there.
    pub fn open(store: Store, options: Options) -> Result<Self, StartError> {
        if store.latest().get(CLUSTER_DIGEST_KEY)?.is_some() {
            return Err(StartError(
                "the chain is a cluster's, and only its blocks change it".into(),
            ));
        }
        Self::open_with(Arc::new(store), options, None)
    }

    pub(crate) fn open_with(
        store: Arc<Store>,
        mut options: Options,
        cluster: Option<ClusterParts>,
    ) -> Result<Self, StartError> {
        let access = match cluster {
            Some(_) => RpcAccess::Cluster,
            None if options.is_public => RpcAccess::Public,
            None => RpcAccess::Developer,
        };
        let (network, ethereum_mempool, neo_mempool) = match cluster {
            Some(parts) => (Some(parts.network), parts.ethereum_mempool, Some(parts.neo_mempool)),
            None => (None, Arc::new(StoredMempool) as _, None),
        };
        let mut neo_options = std::mem::take(&mut options.neo);
        let time_limit = options.time_limit.unwrap_or(limits::TIME_LIMIT);
        // N3's chain is prepared first and committed last, so that a start which either chain refuses makes neither.
        let neo_start = neo::Start::new(&store, &mut neo_options)?;
        let shared = Arc::new(Shared::new(
            store,
            access,
            network,
            options.observer.take(),
            options.mining_policy.counts_instructions,
        ));
        let ethereum = Arc::new(EthereumNode::open(shared.clone(), options, ethereum_mempool)?);
        let neo = Arc::new(NeoNode::open(shared.clone(), neo_start, neo_options, neo_mempool)?);
        shared.add_listener(&neo);
        shared.add_listener(&ethereum);
        shared.store.sync()?;
        ethereum.resume_mining()?;
        neo.resume_mining();
        let stopping = CancellationToken::new();
        Ok(Self { shared, ethereum, neo, time_limit, stopping, failure: OnceLock::new() })
    }

    /// The chains as they are now.
    pub fn summary(&self) -> Result<Summary> {
        let ledger = self.ethereum.ledger()?;
        let spec = ledger.spec();
        let neo = self.neo.ledger()?;
        let fees = ethereum::rpc::Fees::next(&self.ethereum, &ledger)?;
        Ok(Summary {
            was_stored: self.ethereum.was_stored,
            chain_id: spec.chain_id,
            upgrade: spec.rules_of(ledger.head()).upgrade,
            head: ledger.head().number,
            timestamp: ledger.head().timestamp,
            base_fee: fees.base,
            gas_price: fees.gas_price(),
            gas_limit: fees.gas_limit,
            forked_at: spec.forked_at,
            neo_network: neo.settings().network,
            neo_head: neo.head().index,
            neo_forked_at: neo.fork().map(|fork| fork.point().index),
        })
    }

    /// The store of both chains. Keys that start with `E`, `e`, `N`, `n` or `u` are the node's.
    pub fn store(&self) -> &Store {
        &self.shared.store
    }

    /// The Ethereum keys that the node signs with.
    pub fn keys(&self) -> &[Key] {
        &self.ethereum.keys
    }

    /// Loads anvil's dump of a state, gzipped or not, into a chain that has not changed since its genesis.
    /// A chain that has loaded or made the same dump before is left as it is, and any other is an error. Returns
    /// whether the dump was loaded now.
    pub fn start_from_dump(&self, bytes: &[u8]) -> Result<bool, RpcError> {
        Ok(!self.is_own_dump(bytes)? && ethereum::rpc::start_from_dump(&self.ethereum, bytes)?)
    }

    /// Answers the oldest requests of the N3 chain that wait for an oracle, each in a block of its own,
    /// and returns how many. [`serve`](crate::serve) does this by itself.
    pub fn answer_oracle_requests(&self) -> Result<usize> {
        self.neo.answer_oracle_requests()
    }

    /// Answers one of Ethereum's requests, as it would a client over HTTP.
    pub fn request(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        Ok(serde_json::from_str(self.request_in(Protocol::Ethereum, method, params)?.get())?)
    }

    /// Answers one of N3's requests.
    pub fn neo_request(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        Ok(serde_json::from_str(self.neo_request_raw(method, params)?.get())?)
    }

    /// [`Self::neo_request`] with the result as text, which may nest deeper than a [`Value`] is parsed.
    pub fn neo_request_raw(&self, method: &str, params: Value) -> Result<Box<RawValue>, RpcError> {
        self.request_in(Protocol::Neo, method, params)
    }

    fn request_in(
        &self,
        protocol: Protocol,
        method: &str,
        params: Value,
    ) -> Result<Box<RawValue>, RpcError> {
        let request = json!({ "id": 1, "method": method, "params": params }).to_string();
        let reply = self.answer_text(protocol, request.as_bytes())?;
        serde_json::from_str::<jsonrpc::client::Reply>(&reply)?.into_result()
    }

    /// The reply to a request or a batch in JSON-RPC's own form, as the body of an HTTP request has it.
    pub fn answer_text(&self, protocol: Protocol, text: &[u8]) -> Result<String, RpcError> {
        let limit = limits::HELD_REPLY_SIZE as u64;
        Ok(self.answer(protocol, text, Caller::in_process(), None, limit)?.into_text()?)
    }

    /// Ends the serving of this node.
    pub fn stop(&self) {
        self.stopping.cancel();
    }

    /// The reply to a request or a batch, with results of up to `limit` bytes in all.
    pub(crate) fn answer(
        &self,
        protocol: Protocol,
        text: &[u8],
        caller: Caller,
        subscriber: Option<&Subscriber>,
        limit: u64,
    ) -> Result<Answer, RpcError> {
        let service: &dyn Service = match protocol {
            Protocol::Ethereum => &*self.ethereum,
            Protocol::Neo => &*self.neo,
        };
        jsonrpc::answer(service, self.time_limit, text, caller, subscriber, limit)
    }
}
