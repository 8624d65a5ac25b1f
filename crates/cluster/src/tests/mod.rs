//! Nodes in this process, and a peer among them that says what no honest node would.

mod impostor;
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
use impostor::Impostor;
use parking_lot::Mutex;
use pila_node::{Event, Key, Options, Replica};
use pila_store::Store;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    Cluster, Genesis, Secret, Settings, Setup,
    keys::Keys,
    proposal::{Head, Proposal, now},
    record::Record,
};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

#[track_caller]
fn until<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match ask() {
            Some(answer) => return answer,
            None => assert!(start.elapsed() < PATIENCE, "waited in vain for {what}"),
        }
        thread::sleep(Duration::from_millis(20));
    }
}

/// Below the ports of outgoing connections, and never the same twice.
fn free_address() -> SocketAddr {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 50) as u16 * 200;
    let next = || SocketAddr::from(([127, 0, 0, 1], first + TAKEN.fetch_add(1, Ordering::Relaxed)));
    std::iter::repeat_with(next).find(|address| TcpListener::bind(address).is_ok()).unwrap()
}

fn secret(seat: u8) -> Secret {
    Secret::new(B256::repeat_byte(seat))
}

fn payer() -> Key {
    Key::new(B256::repeat_byte(7)).unwrap()
}

/// A cluster of four validators, none of them running yet.
struct Plan {
    genesis: Genesis,
    addresses: [SocketAddr; 4],
    desk: TempDir,
    neo_time_limit_ms: Option<std::num::NonZeroU32>,
}

impl Plan {
    fn new() -> Self {
        let genesis = Genesis {
            format: Genesis::FORMAT,
            time: 1_700_000_000,
            validators: (0..4).map(|seat| secret(seat).public(format!("node{seat}"))).collect(),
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
            desk: TempDir::new().unwrap(),
            neo_time_limit_ms: None,
        }
    }

    fn keys(&self, seat: u8) -> Keys {
        Keys::new(&self.genesis, Some(secret(seat))).unwrap()
    }

    /// It dials every validator's address.
    fn settings(&self, name: &str, listen: SocketAddr) -> Settings {
        let named = |(seat, address): (usize, SocketAddr)| (format!("node{seat}"), address.into());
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

    fn validator(&self, seat: u8) -> Running {
        let settings = self.settings(&format!("node{seat}"), self.addresses[usize::from(seat)]);
        self.start(settings, Some(secret(seat)))
    }

    fn follower(&self, name: &str) -> Running {
        self.start(self.settings(name, free_address()), None)
    }

    /// A follower that dials nobody, so that its chain is the test's to change.
    fn hermit(&self, name: &str) -> Running {
        self.start(Settings { peers: BTreeMap::new(), ..self.settings(name, free_address()) }, None)
    }

    fn start(&self, settings: Settings, secret: Option<Secret>) -> Running {
        let (folder, said) =
            (self.desk.path().join(&settings.name), Arc::<Mutex<String>>::default());
        let store = until("an earlier node to close its store", || Store::open(&folder).ok());
        until("it to close its port", || TcpListener::bind(settings.listen).ok());
        let heard = said.clone();
        let observer = move |event| {
            if let Event::Warning(text) | Event::Note(text) = event {
                *heard.lock() += &(text + "\n");
            }
        };
        let options = Options { observer: Some(Box::new(observer)), ..Options::default() };
        let genesis = self.genesis.clone();
        let setup = Setup { folder, genesis, settings, secret, options, engine_log: None };
        Running { cluster: Cluster::start(store, setup).unwrap(), said }
    }
}

struct Running {
    cluster: Cluster,
    said: Arc<Mutex<String>>,
}

impl Running {
    fn replica(&self) -> &Replica {
        self.cluster.replica()
    }

    #[track_caller]
    fn ask(&self, method: &str, params: Value) -> Value {
        self.replica().node().request(method, params).unwrap()
    }

    fn head(&self) -> Head {
        Head::of(self.replica()).unwrap()
    }

    fn has_said(&self, words: &str) -> bool {
        self.said.lock().contains(words)
    }

    #[track_caller]
    fn wait_to_say(&self, words: &str) {
        until(words, || self.has_said(words).then_some(()));
    }

    /// Waits until there is one.
    #[track_caller]
    fn record(&self, height: u64) -> Record {
        let store = self.replica().node().store();
        until("a block", || Record::read(&store.synced(), height).unwrap())
    }

    /// The payer's next transaction.
    fn transfer(&self) -> Bytes {
        let count = self.ask("eth_getTransactionCount", json!([payer().address(), "pending"]));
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
        let hash = self.ask("eth_sendRawTransaction", json!([self.transfer()]));
        let receipt = || self.ask("eth_getTransactionReceipt", json!([hash]));
        until("a receipt", || receipt().is_object().then_some(()));
    }

    /// What a validator would propose next, in round 0.
    fn build(&self, keys: &Keys) -> Proposal {
        Proposal::build(self.replica(), keys, &self.head(), 0, now()).unwrap().0
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("A node said:\n{}", self.said.lock());
        }
    }
}

/// Waits until all are idle at one height, which it gives.
fn settle(validators: &[Running]) -> u64 {
    validators.iter().for_each(|node| node.wait_to_say("Voting from block"));
    until("the nodes to settle", || {
        let height = validators[0].head().height;
        thread::sleep(Duration::from_millis(500));
        let rests = |node: &Running| {
            node.ask("pila_clusterStatus", json!([]))["isIdle"] == true
                && node.head().height == height
                && !node.replica().head_has_transactions().unwrap()
        };
        validators.iter().all(rests).then_some(height)
    })
}
