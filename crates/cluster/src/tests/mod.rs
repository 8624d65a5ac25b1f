//! Tests that run several nodes in this process, some with a Byzantine peer among them.

mod byzantine;
mod peers;
mod proposals;
mod restarts;
mod rounds;
mod slow_scripts;

use std::{
    collections::BTreeMap,
    net::{SocketAddr, TcpListener},
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use alloy_consensus::TxEip1559;
use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, Bytes, U256};
use byzantine::ByzantinePeer;
use parking_lot::Mutex;
use pila_ethereum::Key;
use pila_node::{Event, Options, Replica};
use pila_store::Store;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::{
    Cluster, Genesis, Secret, Settings, Setup,
    keys::Keys,
    record::CommitRecord,
    value::{Head, Value, now},
};

/// Only a test that fails waits this long.
const TIMEOUT: Duration = Duration::from_secs(90);

#[track_caller]
fn until<T>(what: &str, mut request: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match request() {
            Some(answer) => return answer,
            None => assert!(start.elapsed() < TIMEOUT, "waited in vain for {what}"),
        }
        thread::sleep(Duration::from_millis(20));
    }
}

/// A free port below the ephemeral range. No port is returned twice.
fn free_address() -> SocketAddr {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 50) as u16 * 200;
    let next = || SocketAddr::from(([127, 0, 0, 1], first + TAKEN.fetch_add(1, Ordering::Relaxed)));
    std::iter::repeat_with(next).find(|address| TcpListener::bind(address).is_ok()).unwrap()
}

fn secret(index: u8) -> Secret {
    Secret::new(B256::repeat_byte(index))
}

fn payer() -> Key {
    Key::new(B256::repeat_byte(7)).unwrap()
}

/// A cluster of four validators, none of them running yet.
struct Testnet {
    genesis: Genesis,
    addresses: [SocketAddr; 4],
    folder: TempDir,
    neo_time_limit_ms: Option<std::num::NonZeroU32>,
}

impl Testnet {
    fn new() -> Self {
        let genesis = Genesis {
            format: Genesis::FORMAT,
            hardfork: pila_ethereum::Upgrade::Osaka,
            time: 1_700_000_000,
            validators: (0..4).map(|index| secret(index).public(format!("node{index}"))).collect(),
            chain_id: 77,
            balances: [(payer().address(), U256::from(u128::MAX))].into(),
            neo_network: 77,
            neo_committee: ["a", "b", "c", "d"]
                .map(|it| pila_neo::Key::of_text(it).public())
                .into(),
            neo_funded: [].into(),
        };
        Self {
            genesis,
            addresses: [(); 4].map(|()| free_address()),
            folder: TempDir::new().unwrap(),
            neo_time_limit_ms: None,
        }
    }

    fn keys(&self, index: u8) -> Keys {
        Keys::new(&self.genesis, Some(secret(index))).unwrap()
    }

    /// Settings that dial every validator.
    fn settings(&self, name: &str, listen: SocketAddr) -> Settings {
        let named =
            |(index, address): (usize, SocketAddr)| (format!("node{index}"), address.into());
        let peers = self.addresses.into_iter().enumerate().map(named).collect();
        Settings {
            name: name.to_owned(),
            listen,
            peers,
            port: 0,
            neo_port: 0,
            neo_time_limit_ms: self.neo_time_limit_ms,
        }
    }

    fn validator(&self, index: u8) -> TestNode {
        let settings = self.settings(&format!("node{index}"), self.addresses[usize::from(index)]);
        self.start(settings, Some(secret(index)))
    }

    fn follower(&self, name: &str) -> TestNode {
        self.start(self.settings(name, free_address()), None)
    }

    /// A follower with no peers, so that only the test changes its chain.
    fn isolated(&self, name: &str) -> TestNode {
        self.start(Settings { peers: BTreeMap::new(), ..self.settings(name, free_address()) }, None)
    }

    fn start(&self, settings: Settings, secret: Option<Secret>) -> TestNode {
        let folder = self.folder.path().join(&settings.name);
        let log = Arc::<Mutex<String>>::default();
        let store = until("an earlier node to close its store", || Store::open(&folder).ok());
        until("it to close its port", || TcpListener::bind(settings.listen).ok());
        let events = log.clone();
        let observer = move |event| {
            if let Event::Warning(text) | Event::Note(text) = event {
                *events.lock() += &(text + "\n");
            }
        };
        let options = Options { observer: Some(Box::new(observer)), ..Options::default() };
        let genesis = self.genesis.clone();
        let setup = Setup { folder, genesis, settings, secret, options, engine_log: None };
        TestNode { cluster: Cluster::start(store, setup).unwrap(), log }
    }
}

struct TestNode {
    cluster: Cluster,
    log: Arc<Mutex<String>>,
}

impl TestNode {
    fn replica(&self) -> &Replica {
        self.cluster.replica()
    }

    #[track_caller]
    fn request(&self, method: &str, params: Json) -> Json {
        self.replica().node().request(method, params).unwrap()
    }

    fn head(&self) -> Head {
        Head::of(self.replica()).unwrap()
    }

    fn has_logged(&self, words: &str) -> bool {
        self.log.lock().contains(words)
    }

    #[track_caller]
    fn wait_for_log(&self, words: &str) {
        until(words, || self.has_logged(words).then_some(()));
    }

    /// Waits until the height is committed, and returns its record.
    #[track_caller]
    fn record(&self, height: u64) -> CommitRecord {
        let store = self.replica().node().store();
        until("a block", || CommitRecord::read(&store.synced(), height).unwrap())
    }

    /// The payer's next transaction.
    fn transfer(&self) -> Bytes {
        let count = self.request("eth_getTransactionCount", json!([payer().address(), "pending"]));
        let tx = TxEip1559 {
            chain_id: 77,
            nonce: count.as_str().unwrap().parse::<U256>().unwrap().to(),
            gas_limit: 21_000,
            max_fee_per_gas: 10_000_000_000,
            to: Address::repeat_byte(0xb0).into(),
            value: U256::ONE,
            ..Default::default()
        };
        payer().sign_transaction(tx.into()).encoded_2718().into()
    }

    /// Returns once the transfer is final.
    #[track_caller]
    fn pay(&self) {
        let hash = self.request("eth_sendRawTransaction", json!([self.transfer()]));
        let receipt = || self.request("eth_getTransactionReceipt", json!([hash]));
        until("a receipt", || receipt().is_object().then_some(()));
    }

    /// What a validator would propose next, in round 0.
    fn build(&self, keys: &Keys) -> Value {
        Value::build(self.replica(), keys, &self.head(), 0, now()).unwrap().0
    }
}

impl Drop for TestNode {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("A node said:\n{}", self.log.lock());
        }
    }
}

/// Waits until all validators are idle at the same height, and returns that height.
fn wait_until_idle(validators: &[TestNode]) -> u64 {
    validators.iter().for_each(|node| node.wait_for_log("Voting from block"));
    until("the nodes to be idle", || {
        let height = validators[0].head().height;
        thread::sleep(Duration::from_millis(500));
        let is_idle = |node: &TestNode| {
            node.request("pila_clusterStatus", json!([]))["isIdle"] == true
                && node.head().height == height
                && !node.replica().head_has_transactions().unwrap()
        };
        validators.iter().all(is_idle).then_some(height)
    })
}
