//! Token transfers a second and time to finality: four validators beside one durable node.
//!
//! Each client sends a transfer to a fresh address, waits until it is final on the node that it was
//! sent to, and sends the next. All are signed beforehand. Linux only.

#[allow(dead_code)]
#[path = "../tests/cluster/net.rs"]
mod net;
#[allow(dead_code)]
#[path = "../tests/cluster/wallet.rs"]
mod wallet;

use std::{
    collections::HashSet,
    fs,
    process::{Command, ExitCode},
    sync::{
        Condvar, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use alloy_primitives::Address;
use base64::{Engine, prelude::BASE64_STANDARD};
use net::{Net, Node, PILA, until};
use pila_neo::{Encoding, n3};
use pila_neo_format::{Hash, Hash256};
use pila_node::Client;
use serde_json::json;
use wallet::{Chains, Wallet, raw_neo};

/// How many clients, and how many transfers each makes.
const LOADS: [(usize, usize); 3] = [(1, 200), (16, 200), (256, 100)];
const WALLETS: usize = 256;

const RATE_TARGET: f64 = 1_000.0;
const MEDIAN_TARGET: Duration = Duration::from_secs(1);

struct Figures {
    per_second: f64,
    /// In order.
    waits: Vec<Duration>,
    cpu_microseconds: f64,
}

/// User and system time of all their threads, which Linux gives in hundredths of a second.
fn cpu_microseconds(nodes: &[&Node]) -> f64 {
    let of_one = |node: &&Node| {
        let stat = fs::read_to_string(format!("/proc/{}/stat", node.child.id())).unwrap();
        let after_name = stat.rsplit(')').next().unwrap().split_whitespace();
        after_name.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>()
    };
    nodes.iter().map(of_one).sum::<f64>() * 1e4
}

/// Clients take the nodes in turn. `transfer` is given the client's connection and its node's index.
fn measure<T: Sync>(
    nodes: &[&Node],
    port: usize,
    queues: &[Vec<T>],
    transfer: impl Fn(&Client, usize, &T) + Sync,
) -> Figures {
    let (cpu, start) = (cpu_microseconds(nodes), Instant::now());
    let run_client = |at: usize, queue: &[T]| {
        let client = Client::new(&nodes[at].urls[port], Duration::from_secs(60), 0).unwrap();
        let time = |tx| {
            let start = Instant::now();
            transfer(&client, at, tx);
            start.elapsed()
        };
        queue.iter().map(time).collect::<Vec<_>>()
    };
    let mut waits: Vec<_> = thread::scope(|scope| {
        let clients = queues.iter().zip((0..nodes.len()).cycle());
        let clients: Vec<_> =
            clients.map(|(queue, at)| scope.spawn(move || run_client(at, queue))).collect();
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    let (count, elapsed) = (waits.len() as f64, start.elapsed());
    waits.sort_unstable();
    let cpu_microseconds = (cpu_microseconds(nodes) - cpu) / count;
    Figures { per_second: count / elapsed.as_secs_f64(), waits, cpu_microseconds }
}

fn on_ethereum(nodes: &[&Node], wallets: &mut [Wallet], token: Address, each: usize) -> Figures {
    let chains = Chains::of(nodes[0]);
    let sign = |wallet: &mut Wallet| {
        (0..each).map(|_| wallet.transfer(chains, token, Address::random(), 1)).collect()
    };
    measure(nodes, 0, &wallets.iter_mut().map(sign).collect::<Vec<_>>(), |client, _, raw| {
        let receipt = client.request("eth_sendRawTransactionSync", json!([raw])).unwrap();
        assert_eq!(receipt["status"], "0x1");
    })
}

/// The transactions in a node's new N3 blocks. If each client asked for its own, asking would be
/// most of the load.
#[derive(Default)]
struct Finals(Mutex<HashSet<Hash256>>, Condvar);

impl Finals {
    fn gather(&self, node: &Node, mut next: u64, is_over: &AtomicBool) {
        while !is_over.load(Ordering::Relaxed) {
            let Ok(block) = node.neo.request("getblock", json!([next])) else {
                thread::sleep(Duration::from_millis(5));
                continue;
            };
            let block =
                n3::Block::from_bytes(&BASE64_STANDARD.decode(block.as_str().unwrap()).unwrap());
            self.0.lock().unwrap().extend(block.unwrap().transactions.iter().map(|tx| tx.hash()));
            self.1.notify_all();
            next += 1;
        }
    }

    fn wait_for(&self, hash: Hash256) {
        let waited =
            self.1.wait_timeout_while(self.0.lock().unwrap(), Duration::from_secs(60), |all| {
                !all.contains(&hash)
            });
        assert!(!waited.unwrap().1.timed_out());
    }
}

fn on_neo(nodes: &[&Node], wallets: &mut [Wallet], each: usize) -> Figures {
    let chains = Chains::of(nodes[0]);
    let sign = |wallet: &mut Wallet| {
        (0..each).map(|_| wallet.transfer_neo(chains, Hash(Address::random().0.0))).collect()
    };
    let queues: Vec<Vec<_>> = wallets.iter_mut().map(sign).collect();
    // A single node answers a send only when it is final.
    let finals: Vec<_> =
        nodes.iter().filter(|_| nodes.len() > 1).map(|_| Finals::default()).collect();
    let (first, is_over) = (nodes[0].height(), &AtomicBool::default());
    let figures = thread::scope(|scope| {
        for (finals, node) in finals.iter().zip(nodes) {
            scope.spawn(move || finals.gather(node, first, is_over));
        }
        let figures = measure(nodes, 1, &queues, |client, at, tx| {
            client.request("sendrawtransaction", raw_neo(tx)).unwrap();
            finals.get(at).inspect(|finals| finals.wait_for(tx.hash()));
        });
        is_over.store(true, Ordering::Relaxed);
        figures
    });
    queues.iter().flatten().for_each(|tx| drop(nodes[0].wait_for_neo(tx.hash())));
    figures
}

/// Gives whether the heaviest load met the targets on both chains.
fn run(name: &str, nodes: &[&Node]) -> bool {
    let (mut wallets, chains): (Vec<_>, _) =
        ((0..WALLETS).map(Wallet::new).collect(), Chains::of(nodes[0]));
    let token = wallets[0].deploy_token(nodes[0]);
    for index in 1..WALLETS {
        let to = wallets[index].address();
        nodes[0]
            .ask("eth_sendRawTransaction", json!([wallets[0].transfer(chains, token, to, 1_000)]));
    }
    let last = wallets[WALLETS - 1].address();
    until("the tokens", || nodes.iter().all(|node| node.tokens_of(token, last) > 0).then_some(()));

    let meets_targets = |standard| {
        let mut meets = false;
        for (clients, each) in LOADS {
            let Figures { per_second, waits, cpu_microseconds } = match standard {
                "ERC-20" => on_ethereum(nodes, &mut wallets[..clients], token, each),
                _ => on_neo(nodes, &mut wallets[..clients], each),
            };
            let (median, slow) = (waits[waits.len() / 2], waits[waits.len() * 99 / 100]);
            let [median_ms, slow_ms] = [median, slow].map(|wait| wait.as_secs_f64() * 1e3);
            println!(
                "| {name} | {standard} | {clients} | {per_second:.0} | {median_ms:.0} ms | {slow_ms:.0} ms | {cpu_microseconds:.0} µs |"
            );
            meets = per_second >= RATE_TARGET && median < MEDIAN_TARGET;
        }
        meets
    };
    ["ERC-20", "NEP-17"].map(meets_targets) == [true; 2]
}

fn main() -> ExitCode {
    println!(
        "| nodes | token | clients | transfers a second | median | 99th percentile | CPU a transfer |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|");
    let fund = Wallet::addresses(WALLETS);
    let mut net = Net::init(4, &["--fund", &fund]);
    net.start(0..4);
    net.settle();
    let meets_targets = run("four validators", &net.running().collect::<Vec<_>>());
    net.kill(0..4);

    let mut command = Command::new(PILA);
    command.args(["node", "--fund", &fund, "--data"]).arg(net.desk.path().join("single"));
    run("one durable node", &[&Node::spawn(command, net.desk.path().join("single.log"))]);
    if !meets_targets {
        eprintln!(
            "the cluster misses a target: {RATE_TARGET} transfers a second, with a median under {MEDIAN_TARGET:?}"
        );
    }
    ExitCode::from(u8::from(!meets_targets))
}
